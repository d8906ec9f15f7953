"""UniLM, one step at a time. Shapes are those of `attention_cache`.

Each step feeds every beam's last token and then a mask, and predicts at the mask. The masks take
the slots that the next step overwrites, so only real tokens stay in the cache.
"""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.unilm import Mode
from fairseq_mixlingual.runtime.attention_cache import BeamCache, add_slots
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.stacks import fairseq_layer, own_heads


class UniLMDecoder:
    def __init__(self, model: UniLM, src_tokens: Tensor, context: DecoderContext) -> None:
        """Its prompt is `[SOS] S1 [EOS]` for seq2seq, and `[SOS] S1` for left-to-right."""
        vocabulary, mask = context.vocabulary, context.vocabulary.mask
        mode, prompts = Mode.SEQ2SEQ, F.pad(src_tokens, (1, 0), value=vocabulary.bos)
        if context.route.objective == "l2r":
            mode = Mode.LEFT_TO_RIGHT
            prompts = prompts.masked_fill(prompts == vocabulary.eos, vocabulary.pad)
        self.model, self.mask, self.tag = model, mask, prompts.new_tensor(context.frame.prompt[0])
        self.output = context.kernels.output(model, context.outputs)
        self.segment = prompts.new_tensor(mode + (mode == Mode.SEQ2SEQ))
        self.layers = [fairseq_layer(layer, context.kernels) for layer in model.layers]
        self.lengths, batch = (prompts != model.pad).sum(1), len(prompts)

        modes, tags = torch.full_like(self.lengths, mode), self.tag.expand(batch)
        x, packing, visible = model.inputs(prompts, modes, self.lengths, tags)
        like = x.new_empty(0, dtype=context.kernels.attention_dtype(x))
        self.cache = BeamCache(len(self.layers), batch, own_heads(model.layers[0]), like)
        self._run(packing.unpack(x), like.new_zeros(visible.shape).masked_fill(~visible, -math.inf))
        self.cache.start_with(packing.present)
        masks = self._embed(prompts.new_full((batch, 1), mask))
        self.states = self._run(masks, add_slots(self.cache.visible)[:, None])

    def logits(self) -> Tensor:
        return self.output(self.model.before_output(self.states))

    def keep(self, sentences: Tensor) -> None:
        self.lengths = self.lengths[sentences]
        self.cache.keep(sentences)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        self.cache.branch(parents)
        beams, visible, last = tokens.size(1), self.cache.visible, self._embed(tokens)
        self.lengths = self.lengths + 1
        x = torch.cat([last, self._embed(torch.full_like(tokens, self.mask))], 1)  # (B, 2 K, D)
        sees = [F.pad(visible, (0, beams), value=-math.inf), add_slots(visible)]
        self.states = self._run(x, torch.cat(sees, 1)[:, None])[:, beams:]

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.model.embed(tokens, self.lengths[:, None], self.segment, self.tag)

    def _run(self, x: Tensor, visible: Tensor) -> Tensor:
        for number, layer in enumerate(self.layers):
            x = layer(x, partial(self.cache.attend, number, visible))
        return x
