"""A language model that continues its sources, through transformers' own `forward` and cache."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_mixlingual.models.causal import Causal
from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.runtime.causal_steps import leave_room
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.kernels import int8_linear


class CausalDecoder:
    """transformers has a row for each beam of each sentence, so B sentences have B * K rows."""

    def __init__(self, model: Causal, src_tokens: Tensor, context: DecoderContext) -> None:
        self.network, self.context, self.beams = model.network, context, 1
        # All rows go on from their last place, so the padding moves to the left.
        is_text = src_tokens != context.vocabulary.pad
        order = is_text.byte().argsort(dim=1, stable=True)
        self.present = is_text.gather(1, order).long()
        self.cache: Any = None
        self._run(src_tokens.gather(1, order) * self.present)
        leave_room(self.cache)

    def logits(self) -> Tensor:
        return self.last_logits.unflatten(0, (-1, self.beams))

    def keep(self, sentences: Tensor) -> None:
        self._select(sentences, torch.arange(self.beams, device=sentences.device))

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        if (self.beams, tokens.size(1)) != (1, 1):  # a greedy search has no cache to copy
            self._select(torch.arange(len(parents), device=parents.device), parents)
        self.beams, self.present = tokens.size(1), F.pad(self.present, (0, 1), value=1)
        # A beam that cannot go on may stand on a symbol that the model has no row for.
        self._run(tokens.reshape(-1, 1).clamp(max=self.rows - 1))

    def _select(self, sentences: Tensor, beams: Tensor) -> None:
        rows = (sentences[:, None] * self.beams + beams).flatten()
        self.present = self.present[rows]
        self.cache.reorder_cache(rows)

    def _run(self, tokens: Tensor) -> None:
        positions = (self.present.cumsum(1) - 1).clamp(min=0)
        found = self.network(
            input_ids=tokens,
            attention_mask=self.present,
            position_ids=positions[:, -tokens.size(1) :],
            past_key_values=self.cache,
            use_cache=True,
            logits_to_keep=1,
        )
        self.cache, self.rows = found.past_key_values, found.logits.size(2)
        lacking = len(self.context.vocabulary) - self.rows  # our padding and our <unk>
        logits = F.pad(found.logits[:, -1].float(), (0, lacking), value=-math.inf)
        self.last_logits = logits[:, self.context.outputs]


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        bias = None if layer.bias is None else layer.bias.detach().float()
        self.product: Block = int8_linear(layer.weight.detach().float(), bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x)


def round_to_int8(network: Any) -> None:
    """A layer at a time, so no float32 copy of the model exists. The embedding stays as it is."""
    embedding = network.get_input_embeddings()
    for name in [name for name, each in network.named_modules() if type(each) is nn.Linear]:
        network.set_submodule(name, Int8Linear(network.get_submodule(name)))
    for weight in network.parameters():
        if weight is not embedding.weight:
            weight.data = weight.data.float()
    embedding.weight.data = embedding.weight.data.clone()  # or it keeps the whole file mapped
    embedding.register_forward_hook(lambda module, inputs, output: output.float())
