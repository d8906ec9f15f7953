"""The keys and values of a beam search.

A sentence's beams share one cache, and are the queries of one attention call. Each step adds a
slot for each beam, and a mask says which slots are a beam's own past. So when beams change places
only the mask moves, and the source's keys and values exist once, not once for each beam.

Shapes: B sentences, K beams, H heads, S slots.
"""

import math

import torch
from torch import Tensor

from fairseq_mixlingual.generation.linear import fixed_linear
from fairseq_mixlingual.models.layers import Attention, fuse


def add_slots(visible: Tensor, parents: Tensor | None = None) -> Tensor:
    """The mask (B, K, S) of beams that continue `parents` (or themselves) in new slots.

    It is added to attention scores: 0, or -inf to hide.
    """
    if parents is not None:
        visible = visible.gather(1, parents[:, :, None].expand(-1, -1, visible.size(2)))
    batch, beams, _ = visible.shape
    own = visible.new_full((beams, beams), -math.inf).fill_diagonal_(0)
    return torch.cat([visible, own.expand(batch, -1, -1)], 2)


class CachedAttention:
    """Self-attention over slots that are allocated once."""

    def __init__(self, attention: Attention, batch: int, slots: int) -> None:
        self.attention = attention
        self.project = fixed_linear(*fuse(attention.q_proj, attention.k_proj, attention.v_proj))
        self.merge = fixed_linear(attention.out_proj.weight, attention.out_proj.bias)
        size = (2, batch, attention.heads, slots, attention.head_width)
        self.cache = attention.out_proj.weight.new_empty(size)
        self.used = 0

    def __call__(self, x: Tensor, visible: Tensor) -> Tensor:
        """Put x (B, n, D) in the last n of the slots that `visible` (B, 1, n, S) covers."""
        query, key, value = self.attention.split(self.project(x))
        self.used = visible.size(3)
        keys, values = self.cache[:, :, :, : self.used]
        keys[:, :, -x.size(1) :], values[:, :, -x.size(1) :] = key, value
        return self.merge(self.attention.attend(query, keys, values, visible))

    def keep(self, sentences: Tensor) -> None:
        filled = self.cache[:, sentences, :, : self.used]
        self.cache = self.cache[:, : len(sentences)]
        self.cache[:, :, :, : self.used] = filled
