"""The keys and values of a beam search.

A sentence's beams share one cache, and are the queries of one attention call. Each step adds a
slot for each beam, and a mask says which slots are a beam's own past. So when beams change places
only the mask moves, and what they have in common is stored and read once.

Shapes: L layers, B sentences, K beams, H heads of width W, S slots.
"""

import math

import torch
from torch import Tensor

from fairseq_mixlingual.runtime.stacks import Heads

SWEEP_EVERY = 8  # steps


def add_slots(visible: Tensor) -> Tensor:
    """The mask (B, K, S + K) in which each beam also sees a new slot of its own."""
    batch, beams, _ = visible.shape
    own = visible.new_full((beams, beams), -math.inf).fill_diagonal_(0)
    return torch.cat([visible, own.expand(batch, -1, -1)], 2)


def keep_rows(states: Tensor, sentences: Tensor, slots: int | None = None) -> Tensor:
    """`states[:, :, sentences]`, in place. Only the rows that change places are copied."""
    moves = [(row, old) for row, old in enumerate(sentences.tolist()) if row != old]
    if moves:
        rows, old = map(list, zip(*moves, strict=True))
        states[:, :, rows, :, :slots] = states[:, :, old, :, :slots]
    return states[:, :, : len(sentences)]


class BeamCache:
    """Self-attention for all layers. It starts with one beam a sentence, which sees nothing."""

    def __init__(self, layers: int, batch: int, heads: Heads, like: Tensor) -> None:
        self.heads, self.steps = heads, 0
        self.states = like.new_empty((layers, 2, batch, heads.number, 0, heads.width))
        self.visible = like.new_empty((batch, 1, 0))  # added to scores: 0, or -inf to hide
        self.born = like.new_empty((batch, 0), dtype=torch.long)  # the step that filled each slot

    def start_with(self, present: Tensor) -> None:
        """Take the first slots for a prompt, which has tokens where `present` (B, T) is true."""
        self.visible = self.visible.new_zeros(present.shape).masked_fill(~present, -math.inf)[
            :, None
        ]
        self.born = self.born.new_zeros(present.shape)

    def branch(self, parents: Tensor) -> None:
        """Make beam k of each sentence continue its beam `parents[:, k]` in a new slot."""
        self.visible = self.visible.gather(1, parents[:, :, None].expand(-1, -1, self.used))
        if parents.size(1) > 1 and self.steps % SWEEP_EVERY == SWEEP_EVERY - 1:
            self._sweep()
        self.visible = add_slots(self.visible)
        self.born = torch.cat([self.born, torch.full_like(parents, self.steps)], 1)
        self.steps += 1

    @property
    def used(self) -> int:
        return self.visible.size(2)

    def added_scores(self, by_step: Tensor | None) -> Tensor:
        """The mask for `attend`, with any bias (H, steps) on what each step wrote."""
        mask = self.visible[:, None]
        if by_step is None:
            return mask
        by_slot = by_step.to(mask.dtype)[:, self.born].transpose(0, 1)
        return (mask + by_slot[:, :, None]).contiguous()

    def attend(self, layer: int, mask: Tensor, projected: Tensor) -> Tensor:
        """Put n tokens' keys and values in the last n of the slots that `mask` covers."""
        slots, room = mask.size(3), self.states.size(4)
        if slots > room:
            size = *self.states.shape[:4], slots + max(slots // 2, 64), self.heads.width
            self.states, filled = self.states.new_empty(size), self.states
            self.states[..., :room, :] = filled
        parts, states = self.heads.split(projected), self.states[layer, :, :, :, :slots]
        states[..., -projected.size(1) :, :] = parts[1:]
        return self.heads.attend(parts[0], states[0], states[1], mask)

    def keep(self, sentences: Tensor) -> None:
        self.states = keep_rows(self.states, sentences, self.used)
        self.visible, self.born = self.visible[sentences], self.born[sentences]

    def _sweep(self) -> None:
        """Close the gaps of the slots that no beam sees any more, which are most of them."""
        seen = (self.visible == 0).any(1)
        settled, count = torch.stack([seen.cumprod(1).sum(1).min(), seen.sum(1).max()]).tolist()
        order = (~seen).argsort(dim=1, stable=True)[:, :count]  # (B, S)
        rows = torch.arange(len(order), device=order.device)[:, None]
        by_slot = self.states.permute(2, 4, 0, 1, 3, 5)
        by_slot[:, settled:count] = by_slot[rows, order[:, settled:]]
        self.visible = self.visible.gather(2, order[:, None].expand(-1, self.visible.size(1), -1))
        self.born = self.born.gather(1, order)
