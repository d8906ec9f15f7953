"""T5's layers in the form that a search runs."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.runtime.stacks import Heads, Layer, Stack, Sublayer


def t5_stack(half: Any, kernels: Kernels) -> Stack:
    if half.dtype == torch.float16:
        raise NotImplementedError("its states overflow, and only transformers' layers clamp them")
    config, attention = half.config, half.block[0].layer[0].SelfAttention
    scaled = config.is_decoder and getattr(config, "scale_decoder_outputs", False)
    scale = config.d_model**-0.5 if scaled else 1.0
    return Stack(
        lambda tokens, _: half.embed_tokens(tokens),
        [_t5_layer(block.layer, kernels) for block in half.block],
        Heads(config.num_heads, config.d_kv, 1.0),
        lambda x: half.final_layer_norm(x) * scale,
        lambda queries, keys: attention.compute_bias(
            queries, keys, past_seen_tokens=keys - queries
        ),
    )


def _t5_layer(parts: Any, kernels: Kernels) -> Layer:
    linear, own, dense = kernels.linear, parts[0].SelfAttention, parts[-1].DenseReluDense
    sublayers = [Sublayer(parts[0].layer_norm, linear(own.q, own.k, own.v), linear(own.o))]
    source = None
    if cross := getattr(parts[1], "EncDecAttention", None):
        sublayers.append(Sublayer(parts[1].layer_norm, linear(cross.q), linear(cross.o)))
        source = linear(cross.k, cross.v)
    if hasattr(dense, "wi"):
        first, activation = linear(dense.wi), dense.act
        activation = torch.relu_ if isinstance(activation, nn.ReLU) else activation
    else:
        first, activation = linear(dense.wi_0, dense.wi_1), partial(_gated, dense.act)
    sublayers.append(Sublayer(parts[-1].layer_norm, first, linear(dense.wo)))
    return Layer(sublayers, activation, True, source)


def _gated(activation: Block, both: Tensor) -> Tensor:
    gate, values = both.chunk(2, -1)
    return activation(gate) * values
