"""T5's layers in the form that a search runs."""

from typing import Any

import torch

from fairseq_mixlingual.runtime.blocks import Activation, Embedding, RelativeBias, RMSNorm
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.runtime.stacks import Heads, Layer, Stack, Sublayer


def t5_stack(half: Any, kernels: Kernels) -> Stack:
    if half.dtype == torch.float16:
        raise NotImplementedError("its states overflow, and only transformers' layers clamp them")
    config, attention = half.config, half.block[0].layer[0].SelfAttention
    scaled = config.is_decoder and getattr(config, "scale_decoder_outputs", False)
    most = config.relative_attention_max_distance
    return Stack(
        Embedding(half.embed_tokens.weight),
        [_t5_layer(block.layer, config, kernels) for block in half.block],
        Heads(config.num_heads, config.d_kv, 1.0),
        _norm(half.final_layer_norm, config.d_model**-0.5 if scaled else 1.0),
        RelativeBias(attention.compute_bias(1, 2 * most + 1, past_seen_tokens=most)[0, :, 0]),
    )


def _t5_layer(parts: Any, config: Any, kernels: Kernels) -> Layer:
    linear, own, dense = kernels.linear, parts[0].SelfAttention, parts[-1].DenseReluDense
    sublayers = [Sublayer(_norm(parts[0].layer_norm), linear(own.q, own.k, own.v), linear(own.o))]
    source = None
    if cross := getattr(parts[1], "EncDecAttention", None):
        sublayers.append(Sublayer(_norm(parts[1].layer_norm), linear(cross.q), linear(cross.o)))
        source = linear(cross.k, cross.v)
    is_gated = not hasattr(dense, "wi")
    first = linear(dense.wi_0, dense.wi_1) if is_gated else linear(dense.wi)
    sublayers.append(Sublayer(_norm(parts[-1].layer_norm), first, linear(dense.wo)))
    return Layer(sublayers, Activation.named(config.dense_act_fn, is_gated), True, source)


def _norm(module: Any, scale: float = 1.0) -> RMSNorm:
    return RMSNorm(module.weight, module.variance_epsilon, scale)
