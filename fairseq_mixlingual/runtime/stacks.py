"""Each model's layers in the one form that a search runs.

The families differ in their embeddings, their norms and the names of their weights. The linear
layers come from `Kernels`, attention from the decoder's caches, and all else from `blocks`.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.models.products import has_amx, has_bfloat16
from fairseq_mixlingual.runtime.blocks import LayerNorm
from fairseq_mixlingual.runtime.kernels import Kernels


class Sublayer(NamedTuple):
    """Two linear layers, with attention or an activation between them, on a residual path."""

    norm: Block
    first: Block  # for self-attention, queries, keys and values; for the source, queries
    second: Block


class Layer(NamedTuple):
    sublayers: Sequence[Sublayer]  # self-attention, attention to a source if any, feed-forward
    activation: Block
    norm_first: bool
    source: Block | None = None  # from the encoder's states to keys and values

    def __call__(self, x: Tensor, *attentions: Block) -> Tensor:
        middles = *attentions, self.activation
        for (norm, first, second), middle in zip(self.sublayers, middles, strict=True):
            x = x + second(middle(first(norm(x) if self.norm_first else x)))
            x = x if self.norm_first else norm(x)
        return x


class Heads(NamedTuple):
    number: int
    width: int
    scale: float  # on the products of queries and keys

    def split(self, projected: Tensor) -> Tensor:
        """(B, T, n * H * W) to (n, B, H, T, W)."""
        return projected.unflatten(2, (-1, self.number, self.width)).permute(2, 0, 3, 1, 4)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
        """(B, T, H * W). The mask is added to the scores."""
        query = query.to(key.dtype)
        if key.dtype == torch.bfloat16 and key.is_cpu and has_bfloat16() and not has_amx():
            # There, the fused kernel does not use the processor's bfloat16 instructions.
            scores = (query * self.scale) @ key.mT
            mixed = (scores if mask is None else scores.add_(mask)).softmax(3) @ value
        else:
            mixed = F.scaled_dot_product_attention(query, key, value, mask, scale=self.scale)
        return mixed.transpose(1, 2).flatten(2)


class Stack(NamedTuple):
    embed: Callable[[Tensor, slice], Tensor]  # tokens (B, T) at these positions; or at this one
    layers: Sequence[Layer]
    heads: Heads
    finish: Block
    # T5's scores (1, H, queries, keys) for the last so many of so many positions.
    position_bias: Callable[[int, int], Tensor] | None = None


def fairseq_layer(layer: Any, kernels: Kernels) -> Layer:
    """Ours, BART's and those of its kin all have fairseq's names."""
    linear, own = kernels.linear, layer.self_attn
    projections = linear(own.q_proj, own.k_proj, own.v_proj), linear(own.out_proj)
    sublayers, source = [Sublayer(LayerNorm.of(layer.self_attn_layer_norm), *projections)], None
    if cross := getattr(layer, "encoder_attn", None):
        projections = linear(cross.q_proj), linear(cross.out_proj)
        sublayers.append(Sublayer(LayerNorm.of(layer.encoder_attn_layer_norm), *projections))
        source = linear(cross.k_proj, cross.v_proj)
    sublayers.append(
        Sublayer(LayerNorm.of(layer.final_layer_norm), linear(layer.fc1), linear(layer.fc2))
    )
    if hasattr(layer, "normalize_before"):
        return Layer(sublayers, layer.activation, layer.normalize_before, source)
    return Layer(sublayers, layer.activation_fn, False, source)


def own_heads(layer: Any) -> Heads:
    attention = layer.self_attn
    return Heads(attention.heads, attention.head_width, attention.head_width**-0.5)


def own_stacks(model: Any, kernels: Kernels) -> list[Stack]:
    def stack(half: Any) -> Stack:
        sinusoids = by_position(half.sinusoids)
        return Stack(
            lambda tokens, positions: half.embed(tokens, sinusoids(positions)),
            [fairseq_layer(layer, kernels) for layer in half.layers],
            own_heads(half.layers[0]),
            half.layer_norm,
        )

    return [stack(model.encoder), stack(model.decoder)]


def by_position(table: Callable[[int], Tensor]) -> Callable[[slice], Tensor]:
    """Rows of a computed table, which is made again at each doubling of its length."""
    table = cache(table)
    return lambda positions: table(max(256, 1 << positions.stop.bit_length()))[positions]
