"""The keys and values of a batch's sources. Reading them all is much of each step.

Shapes: L layers, B sentences, K beams, H heads of width W, S slots.
"""

from torch import Tensor

from fairseq_mixlingual.runtime.attention_cache import keep_rows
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
