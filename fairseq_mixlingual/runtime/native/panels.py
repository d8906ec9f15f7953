"""A linear layer in the layout that products.c reads, which a mapped file can hold as it is."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.runtime import native

ZERO = 128  # as in common.h


@dataclass(frozen=True, eq=False)
class Panels:
    words: Tensor  # (panels, depth, columns of a panel); each is one float or four bytes
    bias: Tensor
    scales: Tensor | None  # of the columns, if the weights are bytes
    offsets: Tensor | None
    inputs: int
    outputs: int

    @classmethod
    def of(cls, weight: Tensor, bias: Tensor | None, scales: Tensor | None = None) -> "Panels":
        """The weights (outputs, inputs) are float32, or else bytes with a scale for each row."""
        (outputs, inputs), width = weight.shape, 16 if native.instructions() == "avx2" else 64
        spare, depth = -outputs % width, -(-inputs * weight.element_size() // 4)
        words = weight.new_zeros(((outputs + spare) // width, depth, width), dtype=torch.int32)
        for panel, rows in zip(words, weight.split(width), strict=True):
            rows = rows if scales is None else F.pad(rows, (0, -inputs % 4))
            panel[:, : len(rows)] = rows.contiguous().view(torch.int32).T
        bias = F.pad((weight.new_zeros(outputs) if bias is None else bias).float(), (0, spare))
        if scales is None:
            return cls(words, bias, None, None, inputs, outputs)
        sums = torch.cat([rows.sum(1, dtype=torch.int32) for rows in weight.split(width)])
        scales, offsets = (F.pad(each, (0, spare)) for each in (scales.float(), ZERO * sums))
        return cls(words, bias, scales, offsets, inputs, outputs)

    def __call__(self, x: Tensor) -> Tensor:
        if x.size(-1) != self.inputs:
            raise RuntimeError(f"a layer with {self.inputs} inputs got {x.shape}")
        x, row_scales = x.float().contiguous(), None
        y = x.new_empty((*x.shape[:-1], self.outputs))
        if self.scales is not None:
            x, row_scales = native.round_rows(
                F.pad(x, (0, -self.inputs % 4)) if self.inputs % 4 else x
            )
        tensors = x, self.words, self.bias, row_scales, self.scales, self.offsets, y
        native.call(
            "multiply", tensors, y.numel() // self.outputs, self.outputs, self.words.size(1)
        )
        return y
