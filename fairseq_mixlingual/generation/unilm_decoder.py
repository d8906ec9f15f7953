"""UniLM, one step at a time. Shapes are those of `attention_cache`.

Each step feeds every beam's last token and then a mask, and predicts at the mask. The masks take
the slots that the next step overwrites, so only real tokens stay in the cache.
"""

import math
from functools import partial
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.generation.attention_cache import CachedAttention, add_slots
from fairseq_mixlingual.generation.search import Job
from fairseq_mixlingual.models.layers import EncoderLayer
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.unilm import Mode


class UniLMDecoder:
    def __init__(self, model: UniLM, src_tokens: Tensor, job: Job) -> None:
        """Its prompt is `[SOS] S1 [EOS]` for seq2seq, and `[SOS] S1` for left-to-right."""
        vocabulary, mask = job.vocabulary, job.vocabulary.mask
        mode, prompts = Mode.SEQ2SEQ, F.pad(src_tokens, (1, 0), value=vocabulary.bos)
        if job.route.objective == "l2r":
            mode = Mode.LEFT_TO_RIGHT
            prompts = prompts.masked_fill(prompts == vocabulary.eos, vocabulary.pad)
        self.model, self.mask, self.tag = model, mask, prompts.new_tensor(job.frame.prompt[0])
        self.output = model.embedding[job.outputs], model.output_bias[job.outputs]
        self.segment = prompts.new_tensor(mode + (mode == Mode.SEQ2SEQ))
        batch, slots = len(prompts), prompts.size(1) + job.beam * (job.max_len + 1)
        self.layers = cast(list[EncoderLayer], list(model.layers))
        self.caches = [CachedAttention(layer.self_attn, batch, slots) for layer in self.layers]
        self.lengths = (prompts != model.pad).sum(1)

        modes, tags = torch.full_like(self.lengths, mode), self.tag.expand(batch)
        x, packing, visible = model.inputs(prompts, modes, self.lengths, tags)
        self._run(packing.unpack(x), visible)
        self.visible = x.new_zeros(prompts.shape).masked_fill(~packing.present, -math.inf)[:, None]
        masks = self._embed(prompts.new_full((batch, 1), mask))
        self.states = self._run(masks, add_slots(self.visible)[:, None])

    def logits(self) -> Tensor:
        return F.linear(self.model.before_output(self.states), *self.output)

    def keep(self, sentences: Tensor) -> None:
        self.visible, self.lengths = self.visible[sentences], self.lengths[sentences]
        for cache in self.caches:
            cache.keep(sentences)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        beams = tokens.size(1)
        self.visible = add_slots(self.visible, parents)
        last = self._embed(tokens)
        self.lengths = self.lengths + 1
        x = torch.cat([last, self._embed(torch.full_like(tokens, self.mask))], 1)  # (B, 2 K, D)
        sees = [F.pad(self.visible, (0, beams), value=-math.inf), add_slots(self.visible)]
        self.states = self._run(x, torch.cat(sees, 1)[:, None])[:, beams:]

    def _embed(self, tokens: Tensor) -> Tensor:
        return self.model.embed(tokens, self.lengths[:, None], self.segment, self.tag)

    def _run(self, x: Tensor, visible: Tensor) -> Tensor:
        for layer, cache in zip(self.layers, self.caches, strict=True):
            x = layer.run(x, partial(cache, visible=visible))
        return x
