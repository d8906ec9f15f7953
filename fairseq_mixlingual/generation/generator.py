"""From source tokens to hypotheses: the one path behind every command that generates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.search import Decoder, Hypothesis, Symbols, beam_search
from fairseq_mixlingual.generation.settings import DEFAULT_MAX_LEN, SearchSettings
from fairseq_mixlingual.generation.transformer_decoder import CachedDecoder
from fairseq_mixlingual.generation.unilm_decoder import ClozeDecoder
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.objectives.unilm import Mode
from fairseq_mixlingual.vocabulary.segmenters import WORD_START
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

Model = Transformer | UniLM


@dataclass(frozen=True)
class Generator:
    models: Sequence[Model]
    vocabulary: Vocabulary
    objective: str  # for a UniLM, "l2r" continues the source
    target_lang: str
    settings: SearchSettings
    shortlist: Tokens | None = None  # the only ids to consider, in order

    @property
    def eos(self) -> int:
        """fairseq's commands ask for it."""
        return self.vocabulary.eos

    def check_room(self, longest_source: int) -> None:
        """A length that was asked for must fit. The default gives way to the position table."""
        settings = self.settings
        wanted = settings.min_len if settings.max_len == DEFAULT_MAX_LEN else settings.max_len
        if wanted > (room := self._room - longest_source):
            raise InputError(
                f"the position table has room for {max(room, 0)} tokens after a source of "
                f"{longest_source}, not {wanted}; ask for shorter output, or cut the sources"
            )

    @torch.inference_mode()
    def __call__(self, src_tokens: Tensor) -> list[list[Hypothesis]]:
        """Sources are (B, T), each with an end symbol and padded on the right."""
        vocabulary, settings = self.vocabulary, self.settings
        lengths = (src_tokens != vocabulary.pad).sum(1) - 1
        max_lens = (lengths * settings.max_len_per_source_token).long() + settings.max_len
        max_lens = max_lens.minimum(self._room - lengths)
        max_lens[lengths == 0] = 0  # an empty line stays empty

        size = vocabulary.output_size(self.target_lang)
        ids = np.arange(size) if self.shortlist is None else self.shortlist
        symbols = self._symbols(ids, src_tokens.device)
        outputs = slice(size) if self.shortlist is None else symbols.ids
        longest = int(max_lens.max())
        decoders = [self._start(model, src_tokens, outputs, longest) for model in self.models]
        decoder = decoders[0] if len(decoders) == 1 else Ensemble(decoders)
        return beam_search(decoder, max_lens, symbols, settings)

    @property
    def _room(self) -> int:
        """For the text of a source and its output together. A UniLM adds three symbols."""
        tables = [model.shape.max_positions for model in self.models if isinstance(model, UniLM)]
        return min(tables, default=2**31) - 3

    def _symbols(self, ids: Tokens, device: torch.device) -> Symbols:
        vocabulary = self.vocabulary
        ends = ids == vocabulary.eos
        banned = np.flatnonzero(~vocabulary.is_text[ids] & ~ends)
        spaces = (
            np.flatnonzero(ids == vocabulary.index(WORD_START))
            if not vocabulary.wordpieces
            else ids[:0]
        )
        tensors = (torch.from_numpy(each).to(device) for each in (ids, banned, spaces))
        return Symbols(int(ends.argmax()), *tensors)

    def _start(
        self, model: Model, sources: Tensor, outputs: slice | Tensor, longest: int
    ) -> Decoder:
        vocabulary, beam = self.vocabulary, self.settings.beam
        lang = vocabulary.language_tag(self.target_lang)
        if isinstance(model, Transformer):
            tags = [vocabulary.index(OBJECTIVES[self.objective].tag), lang]
            return CachedDecoder(model, sources, tags, outputs, beam, longest)
        mode, prompts = Mode.SEQ2SEQ, F.pad(sources, (1, 0), value=vocabulary.bos)
        if self.objective == "l2r":
            mode = Mode.LEFT_TO_RIGHT
            prompts = prompts.masked_fill(prompts == vocabulary.eos, vocabulary.pad)
        return ClozeDecoder(model, prompts, mode, lang, vocabulary.mask, outputs, beam, longest)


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
