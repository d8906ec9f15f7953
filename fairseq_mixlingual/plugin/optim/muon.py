"""Muon for the layers' matrices, and RAdam for every other weight.

`torch.optim.Muon` takes the same steps, but always in bfloat16, which makes it 17 times as slow on
a CPU without AVX-512. This one computes in float32, on all the matrices of one shape at once.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch
from fairseq.optim import register_optimizer
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.optim.radam import FairseqRAdam, FusedRAdam, RAdamConfig

MOMENTUM = 0.95
ADAM_STEP = 0.2  # the usual root mean square of Adam's step, so that one rate suits both


def orthogonalize(x: Tensor) -> Tensor:
    """Bring the singular values of the matrices (B, M, N) near 1, by five Newton-Schulz steps."""
    if x.size(1) > x.size(2):
        return orthogonalize(x.mT).mT
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, params: Iterable[Tensor], **settings: Any) -> None:
        # fairseq passes no names, but a layer's matrix, unlike an embedding, comes before its bias.
        params = list(params)
        matrices = [w for w, bias in pairwise(params) if w.dim() == 2 and bias.shape == w.shape[:1]]
        if not matrices:
            raise InputError("--optimizer muon needs whole matrices; add --fp16-no-flatten-grads")
        taken = set(matrices)
        self._radam = FusedRAdam([param for param in params if param not in taken], **settings)
        super().__init__([*self._radam.param_groups, {"params": matrices}], settings)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        others, group = self.param_groups
        self._radam.state, self._radam.param_groups = self.state, [others]  # loading replaces both
        self._radam.step()

        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            steps = orthogonalize(torch.stack([self._nesterov(matrix) for matrix in matrices]))
            rate = group["lr"] * ADAM_STEP * math.sqrt(max(shape))
            for matrix, step in zip(matrices, steps, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(step, alpha=rate)

    def _nesterov(self, matrix: Any) -> Tensor:
        state, grad = self.state[matrix], matrix.grad.float()
        mean = state["momentum"].float() if state else torch.zeros_like(grad)
        state["momentum"] = mean.lerp_(grad, 1 - MOMENTUM)
        return grad.lerp(mean, MOMENTUM)


@dataclass
class MuonConfig(RAdamConfig):
    pass


@register_optimizer("muon", dataclass=MuonConfig)
class FairseqMuon(FairseqRAdam):
    algorithm = Muon

    @property
    def supports_flat_params(self) -> bool:
        return False
