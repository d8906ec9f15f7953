"""A transformers encoder-decoder, one step at a time, with that library's cache.

Shapes: B sentences and K beams, which transformers sees as B * K rows.
"""

import torch
from torch import Tensor

from fairseq_mixlingual.generation.linear import fixed_linear
from fairseq_mixlingual.generation.search import Job
from fairseq_mixlingual.models.pretrained import Pretrained


class PretrainedDecoder:
    def __init__(self, model: Pretrained, src_tokens: Tensor, job: Job) -> None:
        self.model, bias = model, model.output_bias
        self.output = fixed_linear(
            model.embedding[job.outputs], None if bias is None else bias[job.outputs]
        )
        self.memory, self.present = model.encode(src_tokens)
        self.cache, self.beams = model.new_cache(), 1
        self._feed(src_tokens.new_tensor(job.frame.prompt).expand(len(src_tokens), -1))

    def logits(self) -> Tensor:
        return self.output(self.states).unflatten(0, (-1, self.beams))

    def keep(self, sentences: Tensor) -> None:
        beams = torch.arange(self.beams, device=sentences.device)
        self._select((sentences[:, None] * self.beams + beams).flatten())

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        first_rows = torch.arange(len(parents), device=parents.device)[:, None] * self.beams
        rows = (first_rows + parents).flatten()
        if parents.size(1) != self.beams:
            self.beams = parents.size(1)
            self._select(rows)
        elif self.beams > 1:  # a sentence's beams have the same source, so that part stays
            self.cache.self_attention_cache.reorder_cache(rows)
        self._feed(tokens.reshape(-1, 1))

    def _select(self, rows: Tensor) -> None:
        self.memory, self.present = self.memory[rows], self.present[rows]
        self.cache.reorder_cache(rows)

    def _feed(self, tokens: Tensor) -> None:
        self.states = self.model.decode(tokens, self.memory, self.present, self.cache)[:, -1]
