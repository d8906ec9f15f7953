"""The keys and values of a batch's sources. Reading them all is much of each step.

Shapes: L layers, B sentences, K beams, H heads of width W, S slots.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.runtime import native
from fairseq_mixlingual.runtime.attention_cache import keep_rows
from fairseq_mixlingual.runtime.native import BLOCK
from fairseq_mixlingual.runtime.stacks import Heads


class SourceCache:
    def __init__(self, layers: int, heads: Heads, mask: Tensor) -> None:
        """The mask (B, S) is added to the scores, and has the precision to keep them in."""
        self.heads, self.mask, (batch, slots) = heads, mask, mask.shape
        self.states = mask.new_empty((layers, 2, batch, heads.number, slots, heads.width))

    def fill(self, layer: int, rows: slice, projected: Tensor) -> None:
        """`projected` (rows, T, 2 * H * W) reaches to the end of the longest of them."""
        self.states[layer, :, rows, :, : projected.size(1)] = self.heads.split(projected)
        self.states[layer, :, rows, :, projected.size(1) :] = 0

    def keep(self, sentences: Tensor) -> None:
        self.states, self.mask = keep_rows(self.states, sentences), self.mask[sentences]

    def attend(self, layer: int, queries: Tensor) -> Tensor:
        heads, (keys, values) = self.heads, self.states[layer]
        return heads.attend(heads.split(queries)[0], keys, values, self.mask[:, None, None])


class RoundedSourceCache:
    """The same in a quarter of the bytes, with a scale for each head of each token."""

    def __init__(self, layers: int, heads: Heads, mask: Tensor) -> None:
        self.heads, self.lengths = heads, (mask == 0).sum(1)
        self.sources = torch.arange(len(mask))  # each sentence's row, which never moves
        shape, blocks = (layers, len(mask), heads.number), math.ceil(mask.size(1) / BLOCK)
        self.keys = torch.empty((*shape, blocks, heads.width, BLOCK), dtype=torch.uint8)
        self.values = torch.empty((*shape, blocks * BLOCK, heads.width), dtype=torch.uint8)
        self.scales = torch.empty((*shape, 2, blocks * BLOCK), dtype=torch.float32)

    @staticmethod
    def suits(heads: Heads) -> bool:
        return heads.width % BLOCK == 0 and native.library() is not None

    def fill(self, layer: int, rows: slice, projected: Tensor) -> None:
        length, heads = projected.size(1), self.heads
        rounded, scales = native.round_rows(projected.unflatten(2, (2, heads.number, heads.width)))
        keys, values = rounded.permute(2, 0, 3, 1, 4)  # (rows, H, T, W)
        blocks = F.pad(keys, (0, 0, 0, -length % BLOCK)).unflatten(2, (-1, BLOCK)).mT
        self.keys[layer, rows, :, : blocks.size(2)] = blocks
        self.values[layer, rows, :, :length] = values
        self.scales[layer, rows, :, :, :length] = scales[..., 0].permute(0, 3, 2, 1)

    def keep(self, sentences: Tensor) -> None:
        self.sources, self.lengths = self.sources[sentences], self.lengths[sentences]

    def attend(self, layer: int, queries: Tensor) -> Tensor:
        stored = self.keys[layer], self.values[layer], self.scales[layer]
        return native.attend(queries * self.heads.scale, *stored, self.sources, self.lengths)
