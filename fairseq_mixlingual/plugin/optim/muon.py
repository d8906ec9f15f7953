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
from torch import Tensor, nn

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.optim.radam import FairseqRAdam, FusedRAdam, RAdamConfig

MATRICES = "matrices"
MOMENTUM = 0.95
ADAM_STEP = 0.2  # the usual root mean square of Adam's step, so that one rate suits both


def mark_matrices(model: nn.Module) -> None:
    """fairseq passes an optimizer no names, but it keeps this mark, also on float32 copies."""
    embeddings = {each.weight for each in model.modules() if isinstance(each, nn.Embedding)}
    for name, layer in model.named_modules():
        is_output = "lm_head" in name or name.endswith("output_projection")
        if isinstance(layer, nn.Linear) and not (is_output or layer.weight in embeddings):
            layer.weight.param_group = MATRICES  # type: ignore[attr-defined]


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
        self._params, self._settings = list(params), settings
        matrices = [each for each in self._params if getattr(each, "param_group", "") == MATRICES]
        if not matrices:
            raise InputError(
                "--optimizer muon needs whole matrices to train; with --fp16, add "
                "--fp16-no-flatten-grads"
            )
        super().__init__(self._groups(matrices), settings)

    def _groups(self, matrices: list[Tensor]) -> list[dict[str, Any]]:
        taken = set(matrices)
        others = [param for param in self._params if param not in taken]
        self._radam = FusedRAdam(others or [{"params": []}], **self._settings)  # none under LoRA
        return [*self._radam.param_groups, {"params": matrices}]

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """An older run keeps its matrices: those followed by a vector that could be their bias."""
        if len(state_dict["param_groups"][1]["params"]) != len(self.param_groups[1]["params"]):
            pairs = pairwise(self._params)
            matrices = [w for w, bias in pairs if w.dim() == 2 and bias.shape == w.shape[:1]]
            self.param_groups = self._groups(matrices)
        super().load_state_dict(state_dict)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        others, group = self.param_groups
        self._radam.state, self._radam.param_groups = self.state, [others]  # loading replaces both
        if others["params"]:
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
