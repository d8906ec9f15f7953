"""Keys and values for the compiled attention. It reads no padding, and nothing ever moves.

Shapes: L layers, B sentences, K beams, H heads of width W, S slots, T steps.
"""

import math

import torch
from torch import Tensor

from fairseq_mixlingual.runtime import native
from fairseq_mixlingual.runtime.stacks import Heads

BLOCK, QUERIES = 64, 6  # as in source_attention.c
FIRST_SLOTS = 64


def suits(heads: Heads) -> bool:
    return heads.width % BLOCK == 0 and native.library() is not None


class NativeSourceCache:
    """See `SourceCache`. Rounded, it takes a quarter of the bytes."""

    def __init__(self, layers: int, heads: Heads, mask: Tensor, is_rounded: bool = False) -> None:
        self.heads, self.lengths = heads, (mask == 0).sum(1)
        self.sources = torch.arange(len(mask))  # each sentence's row
        self.slots = math.ceil(mask.size(1) / BLOCK) * BLOCK
        shape = len(mask), heads.number, self.slots
        dtype = torch.uint8 if is_rounded else torch.float32
        self.layers = [
            (
                *torch.empty((2, *shape, heads.width), dtype=dtype),
                torch.empty((*shape, 2), dtype=torch.float32) if is_rounded else None,
            )
            for _ in range(layers)
        ]

    def fill(self, layer: int, rows: slice, projected: Tensor) -> None:
        """The keys and values are the last of each token's columns."""
        projected, heads = projected.float().contiguous(), self.heads
        batch, tokens, step = projected.shape
        given = self.sources[rows], self.lengths[rows], projected[..., -2 * self._columns :]
        sizes = batch, heads.number, self.slots, heads.width, tokens, step
        native.call("fill_source", (*self.layers[layer], *given), *sizes)

    def keep(self, sentences: Tensor) -> None:
        self.sources, self.lengths = self.sources[sentences], self.lengths[sentences]

    def attend(self, layer: int, projected: Tensor, bias: Tensor | None = None) -> Tensor:
        """The queries are the first of each token's columns. A `bias` is contiguous."""
        projected, heads = projected.float().contiguous(), self.heads
        batch, count, step = projected.shape
        mixed = projected.new_empty((batch, count, self._columns))
        room = projected.new_empty((torch.get_num_threads(), QUERIES, self.slots + heads.width))
        tensors = *self.layers[layer], self.sources, self.lengths, projected, bias, mixed, room
        sizes = batch, heads.number, self.slots, heads.width, count, step
        native.call("attend_to_source", tensors, *sizes, heads.scale)
        return mixed

    def attend_to_itself(self, bias: Tensor | None, projected: Tensor) -> Tensor:
        """An encoder's attention, in a cache of one layer."""
        self.fill(0, slice(None), projected)
        return self.attend(0, projected, bias)

    @property
    def _columns(self) -> int:
        return self.heads.number * self.heads.width


class NativeBeamCache:
    """See `BeamCache`. Each beam has a list of its slots, and one that none lists is used again."""

    def __init__(self, layers: int, batch: int, heads: Heads) -> None:
        self.heads, self.rows = heads, torch.arange(batch)
        self.paths = torch.empty((batch, 1, 0), dtype=torch.long)  # (B, K, T)
        shape = batch, heads.number, FIRST_SLOTS, 2, heads.width
        self.layers = [torch.empty(shape, dtype=torch.float32) for _ in range(layers)]

    @property
    def steps(self) -> int:
        return self.paths.size(2)

    def branch(self, parents: Tensor) -> None:
        paths = self.paths.gather(1, parents[:, :, None].expand(-1, -1, self.steps))
        slots, beams = self.layers[0].size(2), parents.size(1)
        is_used = torch.zeros((len(paths), slots + beams), dtype=torch.uint8)
        free = is_used.scatter_(1, paths.flatten(1), 1).argsort(dim=1, stable=True)[:, :beams]
        if free.max() >= slots:
            self._grow(slots + max(slots // 2, beams))
        self.paths = torch.cat([paths, free[:, :, None]], 2)

    def added_scores(self, by_step: Tensor | None) -> Tensor | None:
        return None if by_step is None else by_step.float().contiguous()

    def attend(self, layer: int, added: Tensor | None, projected: Tensor) -> Tensor:
        projected, heads, states = projected.float().contiguous(), self.heads, self.layers[layer]
        mixed = projected.new_empty((*projected.shape[:2], heads.number * heads.width))
        room = projected.new_empty((torch.get_num_threads(), self.steps))
        tensors = projected, states, self.rows, self.paths, added, mixed, room
        sizes = *self.paths.shape, heads.number, states.size(2), heads.width
        native.call("attend_to_target", tensors, *sizes, heads.scale)
        return mixed

    def keep(self, sentences: Tensor) -> None:
        self.rows, self.paths = self.rows[sentences], self.paths[sentences]

    def _grow(self, slots: int) -> None:
        """The rows of finished sentences are left behind."""
        for number, old in enumerate(self.layers):
            new = old.new_empty((len(self.rows), self.heads.number, slots, 2, self.heads.width))
            for states, row in zip(new, self.rows.tolist(), strict=True):
                states[:, : old.size(2)] = old[row]
            self.layers[number] = new
        self.rows = torch.arange(len(self.rows))
