"""The matrix products of a search, on weights that are prepared for them once.

On a CPU each product first rearranges its weights, which is much of the work when a step has only
a few rows. Our compiled loops do that beforehand, and where they are not built, oneDNN and FBGEMM
do. torch does not promise to keep its operators for those two, so each has a plain path beside it.
"""

import warnings
from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.models.lora import merged_weight
from fairseq_mixlingual.models.products import has_amx, has_bfloat16, offers
from fairseq_mixlingual.runtime import native
from fairseq_mixlingual.runtime.native.panels import ZERO, Panels

WORTH_PACKING = 1 << 18  # weights; below this, the call costs more than it saves
USUAL_ROWS, ROUNDED_ROWS = 96, 4096
FBGEMM_PRODUCT = "linear_with_input_q_dq_qweight_dq_output_fp32"


class Dense(NamedTuple):
    """A linear layer's weights in the precision of its product."""

    weight: Tensor
    bias: Tensor | None
    scales: Tensor | None = None  # of the rows, if the weights are bytes

    @property
    def suits_panels(self) -> bool:
        if self.scales is not None:
            return bytes_suit_panels()
        is_large = self.weight.is_cpu and self.weight.numel() >= WORTH_PACKING
        return is_large and self.weight.dtype == torch.float32 and bool(native.library())

    def product(self) -> Block:
        if self.suits_panels:
            return Panels.of(*self)
        if self.scales is None:
            return fixed_linear(self.weight, self.bias)
        return _rounded_linear(self.weight, self.bias, self.scales)


class Kernels:
    """Linear layers in one precision. Each is made at its first use, from the weights of then."""

    def __init__(self, precision: str | None = None) -> None:
        """Without a precision, a model computes in that of its weights."""
        self.precision = precision
        self._made: dict[Hashable, Block] = {}

    def linear(self, *layers: nn.Module) -> Block:
        """The outputs of these layers side by side, from one product."""
        if layers not in self._made:
            self._made[layers] = self.joined(layers).product()
        return self._made[layers]

    def output(self, model: Any, rows: slice | Tensor) -> Block:
        """The logits of these symbols."""
        key = model, rows.stop if isinstance(rows, slice) else rows.cpu().numpy().tobytes()
        if key not in self._made:
            bias = None if model.output_bias is None else model.output_bias[rows]
            self._made[key] = self.dense(model.embedding[rows], bias).product()
        return self._made[key]

    def adopt_output(self, model: Any, product: Block) -> None:
        """One that was made elsewhere, for all of the model's symbols."""
        self._made[model, len(model.embedding)] = product

    def attention_dtype(self, states: Tensor) -> torch.dtype:
        """Reading keys and values is a third of a step, so int8 halves them where that is fast."""
        halved = self.precision == "bf16" or (self.precision == "int8" and has_bfloat16())
        return torch.bfloat16 if halved else states.dtype

    def joined(self, layers: Sequence[nn.Module]) -> Dense:
        weights = [merged_weight(layer) for layer in layers]
        biases: list[Any] = [layer.bias for layer in layers]
        return self.dense(
            torch.cat(weights) if len(layers) > 1 else weights[0],
            None if biases[0] is None else torch.cat(biases),
        )

    def dense(self, weight: Tensor, bias: Tensor | None) -> Dense:
        weight, bias = weight.detach(), None if bias is None else bias.detach()
        if self.precision == "int8" and weight.numel() >= WORTH_PACKING:
            return rounded(weight, bias)
        return Dense(weight.bfloat16() if self.precision == "bf16" else weight, bias)


class UnpackedKernels(Kernels):
    """For a few tokens, which would not repay preparing the weights."""

    def linear(self, *layers: nn.Module) -> Block:
        return lambda x: torch.cat([layer(x) for layer in layers], -1)


def fixed_linear(weight: Tensor, bias: Tensor | None = None) -> Block:
    """`F.linear` in the precision of these weights."""
    onednn, dtype = torch.ops.mkldnn, weight.dtype
    bias = None if bias is None else bias.to(dtype)
    suits = weight.is_cpu and weight.numel() >= WORTH_PACKING
    suits &= dtype == torch.float32 or (dtype == torch.bfloat16 and has_bfloat16())
    if not (suits and offers(onednn, "_reorder_linear_weight", "_linear_pointwise")):
        return lambda x: F.linear(x.to(dtype), weight, bias)
    packed = onednn._reorder_linear_weight(weight, USUAL_ROWS)
    product = onednn._linear_pointwise.default
    return lambda x: product(x.to(dtype), packed, bias, "none", [], "")


def int8_linear(weight: Tensor, bias: Tensor | None = None) -> Block:
    """`F.linear` on a CPU, with each row of the weights and of the input rounded to bytes.

    A row has a scale of its own, so a text's result does not depend on the rest of its batch.
    """
    return rounded(weight, bias).product()


def rounded(weight: Tensor, bias: Tensor | None) -> Dense:
    """A block of rows at a time, since an output layer's copy would take hundreds of megabytes."""
    scales = _largest(weight) / largest_byte()
    blocks = zip(weight.split(ROUNDED_ROWS), scales.split(ROUNDED_ROWS), strict=True)
    whole = torch.cat([(rows / own).round_().to(torch.int8) for rows, own in blocks])
    return Dense(whole, bias, scales.flatten())


def largest_byte() -> int:
    return 127 if _has_vnni_loops() or _sums_are_exact() else 63


def bytes_suit_panels() -> bool:
    """With AMX or AVX-VNNI, oneDNN has instructions for bytes that our loops lack."""
    return _has_vnni_loops() or (bool(native.library()) and not _sums_are_exact())


def _has_vnni_loops() -> bool:
    return native.instructions() == "avx512_vnni" and bool(native.library()) and not has_amx()


def _rounded_linear(weight: Tensor, bias: Tensor | None, scales: Tensor) -> Block:
    takes_bytes = _sums_are_exact() or not _has_fbgemm()
    product = (_onednn_product if takes_bytes else _fbgemm_product)(weight, scales)
    rounding = native.round_rows if takes_bytes and native.library() else _scaled_rows

    def linear(x: Tensor) -> Tensor:
        x, scale = rounding(x)
        y = product(x)
        return y.mul_(scale) if bias is None else torch.addcmul(bias, y, scale, out=y)

    return linear


def _scaled_rows(x: Tensor) -> tuple[Tensor, Tensor]:
    """Values from -127 to 127, and each row's scale."""
    x = x.float()
    scale = _largest(x).div_(127)
    return x / scale, scale


def _largest(rows: Tensor) -> Tensor:
    return rows.amax(-1, True).maximum(rows.amin(-1, True).neg_()).clamp_min_(1e-20)


def _onednn_product(weight: Tensor, scales: Tensor) -> Block:
    """The input is bytes, or else float32 from -127 to 127, which is rounded in place."""
    onednn = torch.ops.onednn
    if not offers(onednn, "qlinear_prepack", "qlinear_pointwise"):
        plain = weight * scales[:, None]
        return lambda x: F.linear(_as_bytes(x).float().sub_(ZERO), plain)
    packed = onednn.qlinear_prepack(weight, [USUAL_ROWS, weight.size(1)])
    zeros, multiply = torch.zeros(len(weight), dtype=torch.long), onednn.qlinear_pointwise.default
    rest: tuple[Any, ...] = None, 1.0, 0, torch.float32, "none", [], ""
    return lambda x: multiply(_as_bytes(x), 1.0, ZERO, packed, scales, zeros, *rest)


def _as_bytes(x: Tensor) -> Tensor:
    if x.dtype == torch.uint8:
        return x
    signed = x.round_().to(torch.int8)  # torch's cast to unsigned bytes is slow
    return signed.view(torch.uint8).bitwise_xor_(ZERO)


def _fbgemm_product(weight: Tensor, scales: Tensor) -> Block:
    """The same product. Without VNNI, oneDNN rearranges the weights at every call after all."""
    zeros = torch.zeros(len(weight), dtype=torch.long)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that torch will drop its quantized tensors
        quantized = torch._make_per_channel_quantized_tensor(weight, scales.double(), zeros, 0)
    packed = torch.ops.quantized.linear_prepack(quantized, None)
    multiply = getattr(torch.ops.quantized, FBGEMM_PRODUCT).default
    return lambda x: multiply(x, 1.0, ZERO, packed)


def _has_fbgemm() -> bool:
    return (
        torch.backends.quantized.engine in ("x86", "fbgemm")
        and hasattr(torch, "_make_per_channel_quantized_tensor")
        and offers(torch.ops.quantized, "linear_prepack", FBGEMM_PRODUCT)
    )


@cache
def _sums_are_exact() -> bool:
    """Without VNNI, products are added in pairs in 16 bits, which 8-bit weights can overflow."""
    product = _onednn_product(torch.full((64, 64), 127, dtype=torch.int8), torch.ones(64))
    return bool((product(torch.full((4, 64), 127.0)) == 64 * 127 * 127).all())
