"""From source tokens to hypotheses: the one path behind every command that generates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.decoding.cached import CachedDecoder
from fairseq_mixlingual.decoding.search import Decoder, Hypothesis, SearchSettings, beam_search
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.store.vocabulary import Vocabulary


@dataclass(frozen=True)
class Generator:
    models: Sequence[Transformer]
    vocabulary: Vocabulary
    objective: str
    target_lang: str
    settings: SearchSettings

    @torch.inference_mode()
    def __call__(self, src_tokens: Tensor) -> list[list[Hypothesis]]:
        """Sources are (B, T), each with an end symbol and padded on the right."""
        vocabulary, settings = self.vocabulary, self.settings
        lengths = (src_tokens != vocabulary.pad).sum(1) - 1
        max_lens = (lengths * settings.max_len_per_source_token).long() + settings.max_len
        max_lens[lengths == 0] = 0  # an empty line stays empty

        # The tags prime the decoder. Forced as output, they would enter scores and lengths.
        task = vocabulary.index(OBJECTIVES[self.objective].tag)
        tags = [task, vocabulary.language_tag(self.target_lang)]
        size, longest = vocabulary.output_size(self.target_lang), int(max_lens.max())
        decoders = [
            CachedDecoder(model, src_tokens, tags, size, settings.beam, longest)
            for model in self.models
        ]
        controls = np.flatnonzero(~vocabulary.is_text[:size])
        banned = src_tokens.new_tensor(controls[controls != vocabulary.eos])
        decoder = decoders[0] if len(decoders) == 1 else Ensemble(decoders)
        return beam_search(decoder, max_lens, vocabulary.eos, banned, settings)


@dataclass(frozen=True)
class Ensemble:
    """Several decoders whose probabilities are averaged."""

    members: Sequence[Decoder]

    def logits(self) -> Tensor:
        each = [member.logits().log_softmax(2, dtype=torch.float32) for member in self.members]
        return torch.stack(each).logsumexp(0)

    def keep(self, sentences: Tensor) -> None:
        for member in self.members:
            member.keep(sentences)

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        for member in self.members:
            member.extend(parents, tokens)
