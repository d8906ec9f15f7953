"""An encoder-decoder, one step at a time. Shapes are those of `attention_cache`."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.runtime.attention_cache import BeamCache
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.runtime.native import caches
from fairseq_mixlingual.runtime.native.caches import NativeBeamCache, NativeSourceCache
from fairseq_mixlingual.runtime.source_cache import SourceCache
from fairseq_mixlingual.runtime.stacks import Heads, Stack

CPU_GROUP = 512  # tokens that are encoded together, so that their states stay in the cache


class PackedDecoder:
    """A step runs only once its logits are needed, with those of all decoders that wait by then.

    So batches that began at different times fill the rows of the linear layers together, while each
    has its own caches, and its own length of source.
    """

    last_logits: Tensor
    source: SourceCache | NativeSourceCache
    target: BeamCache | NativeBeamCache

    def __init__(
        self,
        stacks: Callable[[Any, Kernels], Sequence[Stack]],
        model: Any,
        src_tokens: Tensor,
        context: DecoderContext,
    ) -> None:
        """The prompt primes the decoder. Forced as output, it would enter scores and lengths."""
        encoder, self.stack = stacks(model, context.kernels)
        self.output = context.kernels.output(model, context.outputs)
        layers, heads, batch = self.stack.layers, self.stack.heads, len(src_tokens)
        like = model.embedding.new_empty(0, dtype=context.kernels.attention_dtype(model.embedding))
        padding = src_tokens == model.pad
        mask = like.new_zeros(padding.shape).masked_fill(padding, -math.inf)
        is_int8 = context.kernels.precision == "int8"
        if caches.suits(heads) and (is_int8 or _is_float32_on_a_cpu(mask)):
            self.source = NativeSourceCache(len(layers), heads, mask, is_rounded=is_int8)
            self.target = NativeBeamCache(len(layers), batch, heads)
        else:
            self.source = SourceCache(len(layers), heads, mask)
            self.target = BeamCache(len(layers), batch, heads, like)
        for rows, memory in encode(encoder, src_tokens, mask):
            for number, layer in enumerate(layers):
                assert layer.source
                self.source.fill(number, rows, layer.source(memory))

        self.waiting = [] if context.waiting is None else context.waiting
        first_beam = src_tokens.new_zeros((batch, 1))
        for token in context.frame.prompt[:-1]:
            self._prepare_step(first_beam, first_beam + token)
            _run_step([self])
        self.extend(first_beam, first_beam + context.frame.prompt[-1])

    def logits(self) -> Tensor:
        if self in self.waiting:
            decoders, self.waiting[:] = list(self.waiting), []
            logits = self.output(self.stack.finish(_run_step(decoders)))
            for decoder, own in zip(decoders, _split(logits, decoders), strict=True):
                decoder.last_logits = own
        return self.last_logits

    def keep(self, sentences: Tensor) -> None:
        self.source.keep(sentences)
        self.target.keep(sentences)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        if self in self.waiting:  # nobody has asked for the logits of the step before
            self.logits()
        self._prepare_step(parents, tokens)
        self.waiting.append(self)

    def _prepare_step(self, parents: Tensor, tokens: Tensor) -> None:
        stack, target, step = self.stack, self.target, self.target.steps
        target.branch(parents)
        by_step = stack.position_bias(1, step + 1)[0, :, 0] if stack.position_bias else None
        self.added: Any = target.added_scores(by_step)
        self.input = stack.embed(tokens, slice(step, step + 1))  # (B, K, D)

    def read_target(self, layer: int, projected: Tensor) -> Tensor:
        return self.target.attend(layer, self.added, projected)

    def read_source(self, layer: int, projected: Tensor) -> Tensor:
        return self.source.attend(layer, projected)


def _run_step(decoders: Sequence[PackedDecoder]) -> Tensor:
    """The last layer's states, for the rows of all these decoders."""

    def attend(
        read: Callable[[PackedDecoder, int, Tensor], Tensor], layer: int, x: Tensor
    ) -> Tensor:
        parts = zip(decoders, _split(x, decoders), strict=True)
        return _joined([read(decoder, layer, own) for decoder, own in parts])

    x = _joined([decoder.input for decoder in decoders])
    for number, layer in enumerate(decoders[0].stack.layers):
        x = layer(
            x,
            partial(attend, PackedDecoder.read_target, number),
            partial(attend, PackedDecoder.read_source, number),
        )
    return x


def _joined(parts: list[Tensor]) -> Tensor:
    """Several (B, K, D) become (rows, D). One stays as it is."""
    return parts[0] if len(parts) == 1 else torch.cat([part.flatten(0, 1) for part in parts])


def _split(x: Tensor, decoders: Sequence[PackedDecoder]) -> list[Tensor]:
    if len(decoders) == 1:
        return [x]
    shapes = [decoder.input.shape[:2] for decoder in decoders]
    parts = x.split([shape.numel() for shape in shapes])
    return [part.unflatten(0, shape) for part, shape in zip(parts, shapes, strict=True)]


def _is_float32_on_a_cpu(mask: Tensor) -> bool:
    return mask.is_cpu and mask.dtype == torch.float32


def encode(stack: Stack, tokens: Tensor, mask: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Each group of rows, with their states (rows, T, D) up to the longest one's end."""
    lengths, width = (mask == 0).sum(1).tolist(), tokens.size(1)
    size = max(1, CPU_GROUP // width) if tokens.is_cpu else len(tokens)
    whole_bias = None
    if stack.position_bias:
        whole_bias = stack.position_bias(width, width).to(mask.dtype).contiguous()
    for start in range(0, len(tokens), size):
        rows = slice(start, start + size)
        length = max(lengths[rows])
        bias = None if whole_bias is None else whole_bias[..., :length, :length].contiguous()
        attend = _own_attention(stack.heads, mask[rows, :length], bias, min(lengths[rows]) < length)
        x = stack.embed(tokens[rows, :length], slice(0, length))
        for layer in stack.layers:
            x = layer(x, attend)
        yield rows, stack.finish(x)


def _own_attention(heads: Heads, mask: Tensor, bias: Tensor | None, is_padded: bool) -> Block:
    """From a source's queries, keys and values, side by side, to its mixtures."""
    if caches.suits(heads) and _is_float32_on_a_cpu(mask):
        return partial(NativeSourceCache(1, heads, mask).attend_to_itself, bias)
    added = bias
    if is_padded:
        added = mask[:, None, None] + (0 if bias is None else bias)

    def attend(projected: Tensor) -> Tensor:
        query, key, value = heads.split(projected.to(mask.dtype))
        return heads.attend(query, key, value, added)

    return attend
