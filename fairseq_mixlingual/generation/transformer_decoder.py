"""The Transformer's decoder, one step at a time. Shapes are those of `attention_cache`."""

from typing import cast

import torch
from torch import Tensor

from fairseq_mixlingual.generation.attention_cache import CachedAttention, add_slots
from fairseq_mixlingual.generation.linear import fixed_linear
from fairseq_mixlingual.generation.search import Job
from fairseq_mixlingual.models.layers import DecoderLayer
from fairseq_mixlingual.models.packing import Packing
from fairseq_mixlingual.models.transformer import Transformer


class TransformerDecoder:
    def __init__(self, model: Transformer, src_tokens: Tensor, job: Job) -> None:
        """The tags prime the decoder. Forced as output, they would enter scores and lengths."""
        tags, max_len = job.frame.prompt, job.max_len
        memory, source = model.encode(src_tokens)
        self.stack, self.output = model.decoder, fixed_linear(model.embedding[job.outputs])
        self.positions = self.stack.sinusoids(len(tags) + max_len)
        self.source_mask = source.key_mask
        slots = len(tags) + job.beam * max_len
        layers = cast(list[DecoderLayer], self.stack.layers)
        self.layers = [_CachedLayer(layer, memory, source, slots) for layer in layers]
        self.visible = memory.new_empty((len(src_tokens), 1, 0))
        self.length = 0
        first_beam = src_tokens.new_zeros((len(src_tokens), 1))
        for tag in tags:
            self.extend(first_beam, first_beam + tag)

    def logits(self) -> Tensor:
        return self.output(self.stack.layer_norm(self.states))

    def keep(self, sentences: Tensor) -> None:
        self.visible = self.visible[sentences]
        if self.source_mask is not None:
            self.source_mask = self.source_mask[sentences]
        for layer in self.layers:
            layer.keep(sentences)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self.visible = add_slots(self.visible, parents)
        x = self.stack.embed(tokens, self.positions[self.length])  # (B, K, D)
        for layer in self.layers:
            x = layer.step(x, self.visible[:, None], self.source_mask)
        self.states = x
        self.length += 1


class _CachedLayer:
    def __init__(self, layer: DecoderLayer, memory: Tensor, source: Packing, slots: int) -> None:
        self.layer = layer
        self.source = torch.stack(layer.encoder_attn.keys_and_values(memory, source))
        self.target = CachedAttention(layer.self_attn, len(source.present), slots)
        linears = layer.encoder_attn.q_proj, layer.encoder_attn.out_proj, layer.fc1, layer.fc2
        self.query, self.merge, self.fc1, self.fc2 = (
            fixed_linear(each.weight, each.bias) for each in linears
        )

    def keep(self, sentences: Tensor) -> None:
        self.source = self.source[:, sentences]
        self.target.keep(sentences)

    def step(self, x: Tensor, visible: Tensor, source_mask: Tensor | None) -> Tensor:
        layer, cross = self.layer, self.layer.encoder_attn

        def attend_to_source(x: Tensor) -> Tensor:
            (query,) = cross.split(self.query(x))
            return self.merge(cross.attend(query, self.source[0], self.source[1], source_mask))

        def feed_forward(x: Tensor) -> Tensor:
            return self.fc2(layer.activation(self.fc1(x)))

        x = layer.residual(x, lambda x: self.target(x, visible), layer.self_attn_layer_norm)
        x = layer.residual(x, attend_to_source, layer.encoder_attn_layer_norm)
        return layer.residual(x, feed_forward, layer.final_layer_norm)
