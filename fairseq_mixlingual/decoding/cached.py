"""The Transformer's decoder, one step at a time.

A sentence's beams share one cache, and are the queries of one attention call. Each step adds a
slot for each beam, and a mask says which slots are a beam's own past. So when beams change places
only the mask moves, and the source's keys and values exist once, not once for each beam.

Shapes: B sentences, K beams, H heads, S slots.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.models.layers import DecoderLayer, fuse
from fairseq_mixlingual.models.packing import Packing
from fairseq_mixlingual.models.transformer import Transformer


class CachedDecoder:
    def __init__(
        self,
        model: Transformer,
        src_tokens: Tensor,
        tags: list[int],
        output_size: int,
        beam: int,
        max_len: int,
    ) -> None:
        memory, source = model.encode(src_tokens)
        self.stack, self.output = model.decoder, model.embedding[:output_size]
        self.positions = self.stack.sinusoids(len(tags) + max_len)
        self.source_mask = source.key_mask
        slots = len(tags) + beam * max_len
        self.layers = [_CachedLayer(layer, memory, source, slots) for layer in self.stack.layers]
        self.visible = memory.new_empty((len(src_tokens), 1, 0))  # (B, K, S): 0, or -inf to hide
        self.length = 0
        first_beam = src_tokens.new_zeros((len(src_tokens), 1))
        for tag in tags:
            self.extend(first_beam, first_beam + tag)

    def logits(self) -> Tensor:
        return F.linear(self.stack.layer_norm(self.states), self.output)

    def keep(self, sentences: Tensor) -> None:
        self.visible = self.visible[sentences]
        if self.source_mask is not None:
            self.source_mask = self.source_mask[sentences]
        for layer in self.layers:
            layer.keep(sentences)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        batch, beams = tokens.shape
        past = self.visible.gather(1, parents[:, :, None].expand(-1, -1, self.visible.size(2)))
        own = past.new_full((beams, beams), -math.inf).fill_diagonal_(0)
        self.visible = torch.cat([past, own.expand(batch, -1, -1)], 2)

        x = self.stack.embed(tokens, self.positions[self.length])  # (B, K, D)
        for layer in self.layers:
            x = layer.step(x, self.visible[:, None], self.source_mask)
        self.states = x
        self.length += 1


class _CachedLayer:
    def __init__(self, layer: DecoderLayer, memory: Tensor, source: Packing, slots: int) -> None:
        self.layer, own = layer, layer.self_attn
        self.projection = fuse(own.q_proj, own.k_proj, own.v_proj)
        self.source = torch.stack(layer.encoder_attn.keys_and_values(memory, source))
        batch = len(source.present)
        self.target = memory.new_empty((2, batch, own.heads, slots, own.head_width))
        self.used = 0

    def keep(self, sentences: Tensor) -> None:
        self.source = self.source[:, sentences]
        filled = self.target[:, sentences, :, : self.used]
        self.target = self.target[:, : len(sentences)]
        self.target[:, :, :, : self.used] = filled

    def step(self, x: Tensor, visible: Tensor, source_mask: Tensor | None) -> Tensor:
        own, cross = self.layer.self_attn, self.layer.encoder_attn

        def attend_to_target(x: Tensor) -> Tensor:
            query, key, value = own.split(F.linear(x, *self.projection))
            first, self.used = self.used, self.used + x.size(1)
            keys, values = self.target[:, :, :, : self.used]
            keys[:, :, first:], values[:, :, first:] = key, value
            return own.out_proj(own.attend(query, keys, values, visible))

        def attend_to_source(x: Tensor) -> Tensor:
            (query,) = cross.split(cross.q_proj(x))
            return cross.out_proj(cross.attend(query, self.source[0], self.source[1], source_mask))

        return self.layer.run(x, attend_to_target, attend_to_source)
