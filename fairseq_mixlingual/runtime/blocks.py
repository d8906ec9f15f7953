"""The parts of a layer that are no large product. Each is plain data, which a file can hold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {  # by transformers' names
    "relu": torch.relu_,
    "gelu": torch.ops.aten.gelu_,
    **dict.fromkeys(("gelu_new", "gelu_pytorch_tanh"), partial(F.gelu, approximate="tanh")),
    **dict.fromkeys(("silu", "swish"), F.silu),
}


@dataclass(frozen=True, eq=False)
class Activation:
    """It may overwrite its input. A gated one gets the gates and the values side by side."""

    name: str
    is_gated: bool = False

    def __call__(self, x: Tensor) -> Tensor:
        if not self.is_gated:
            return ACTIVATIONS[self.name](x)
        gates, values = x.chunk(2, -1)
        return ACTIVATIONS[self.name](gates) * values

    @classmethod
    def named(cls, name: str, is_gated: bool = False) -> "Activation":
        if name not in ACTIVATIONS:
            raise NotImplementedError(f"the activation {name}")
        return cls(name, is_gated)


@dataclass(frozen=True, eq=False)
class LayerNorm:
    weight: Tensor
    bias: Tensor | None
    eps: float

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias, self.eps)

    @classmethod
    def of(cls, module: Any) -> "LayerNorm":
        return cls(module.weight, module.bias, module.eps)


@dataclass(frozen=True, eq=False)
class RMSNorm:
    weight: Tensor
    eps: float
    scale: float = 1.0  # on its output

    def __call__(self, x: Tensor) -> Tensor:
        normal = x * x.float().square().mean(-1, keepdim=True).add_(self.eps).rsqrt_()
        normal = normal.to(self.weight.dtype).mul_(self.weight)
        return normal if self.scale == 1 else normal.mul_(self.scale)


@dataclass(frozen=True, eq=False)
class Unchanged:
    def __call__(self, x: Tensor) -> Tensor:
        return x


@dataclass(frozen=True, eq=False)
class LearntPositions:
    table: Tensor
    first: int  # the row of position 0

    def __call__(self, tokens: Tensor, positions: slice) -> Tensor:
        return self.table[self.first :][positions]


@dataclass(frozen=True, eq=False)
class Sinusoids:
    """As in fairseq, they count from after the id of padding, and padding gets none."""

    width: int
    pad: int

    def __call__(self, tokens: Tensor, positions: slice) -> Tensor:
        start, stop = (self.pad + 1 + each for each in (positions.start, positions.stop))
        rows = _sinusoids(max(256, 1 << stop.bit_length()), self.width, tokens.device)[start:stop]
        return rows * (tokens != self.pad)[..., None]


@lru_cache(8)
def _sinusoids(rows: int, width: int, device: torch.device) -> Tensor:
    half = width // 2
    rates = torch.exp(torch.arange(half).float() * -(math.log(10000) / (half - 1)))
    angles = torch.arange(rows).float()[:, None] * rates
    return F.pad(torch.cat([angles.sin(), angles.cos()], 1), (0, width % 2)).to(device)


@dataclass(frozen=True, eq=False)
class Embedding:
    """From tokens (B, T) at these positions, or all at this one, to the first layer's input."""

    table: Tensor
    scale: float = 1.0
    positions: LearntPositions | Sinusoids | None = None
    norm: LayerNorm | None = None

    def __call__(self, tokens: Tensor, positions: slice) -> Tensor:
        x = F.embedding(tokens, self.table).mul_(self.scale)
        if self.positions is not None:
            x += self.positions(tokens, positions).to(x.dtype)
        return x if self.norm is None else self.norm(x)


@dataclass(frozen=True, eq=False)
class RelativeBias:
    """T5's scores (1, H, queries, keys), for the last so many of so many positions."""

    by_distance: Tensor  # (H, 2 M + 1), from a key that is M or more before its query to M after

    def __call__(self, queries: int, keys: int) -> Tensor:
        most = self.by_distance.size(1) // 2
        places = torch.arange(keys, device=self.by_distance.device)
        distances = (places - places[keys - queries :, None]).clamp_(-most, most)
        return self.by_distance[None, :, distances + most]
