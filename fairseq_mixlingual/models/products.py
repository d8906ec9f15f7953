"""The matrix products of training.

torch gives a float32 product to MKL, which takes twice oneDNN's time on AMD's processors with
AVX-512. torch does not promise to keep its operators for oneDNN, so without them these are its
usual products.
"""

import os
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WORTH_COMPILING = 1 << 25  # multiplications; oneDNN makes a kernel for each new shape

# torch and oneDNN each keep 1,024 such kernels, which come to 2 GB where no two batches are alike.
for variable in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
    os.environ.setdefault(variable, "128")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`."""
    is_plain = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (is_plain and x.numel() * len(weight) >= WORTH_COMPILING and prefers_onednn()):
        return F.linear(x, weight, bias)
    rows = _OneDnnLinear.apply(x.flatten(0, -2), weight, bias)
    return rows if x.dim() == 2 else rows.unflatten(0, x.shape[:-1])


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x if ctx.needs_input_grad[1] else None, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (change,), needed = ctx.saved_tensors, outer, ctx.needs_input_grad
        return (
            _product(change, weight.T) if needed[0] else None,
            _product(change.T, x.T) if needed[1] else None,
            change.sum(0) if needed[2] else None,
        )


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if not weight.T.is_contiguous():  # other strides would get oneDNN's slowest kernel
        weight = weight.contiguous()
    return torch.ops.mkldnn._linear_pointwise.default(x, weight, bias, "none", [], "")


@cache
def prefers_onednn() -> bool:
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"  # with AVX2, MKL is the faster
    return _is_amd() and is_wide and offers(torch.ops.mkldnn, "_linear_pointwise")


@cache
def has_bfloat16() -> bool:
    """Whether the processor multiplies in bfloat16 itself."""
    return has_amx() or getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def is_faster_in_bfloat16() -> bool:
    """Without AMX, Intel's processors multiply in bfloat16 at half their rate in float32."""
    return has_amx() or (has_bfloat16() and _is_amd())


def _is_amd() -> bool:
    return "AMD" in getattr(torch.cpu, "get_capabilities", dict[str, str])().get("cpu_name", "")


@cache
def has_amx() -> bool:
    return getattr(torch.cpu, "_is_amx_tile_supported", bool)()


def offers(library: Any, *operators: str) -> bool:
    """Whether this torch has these operators for oneDNN."""
    usable = torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled
    return bool(usable) and all(hasattr(library, name) for name in operators)
