"""From source tokens to hypotheses: the one path behind every command that generates."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import Family, family_of
from fairseq_mixlingual.models.gpu import without_cudnn_attention
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.search.beam_search import Decoder, Steps, beam_search, to_the_end
from fairseq_mixlingual.search.constrained_search import SourceSearch, constrained_search
from fairseq_mixlingual.search.constraints import ConstraintChecker, Constraints
from fairseq_mixlingual.search.hypotheses import Hypothesis, SourceConstraints
from fairseq_mixlingual.search.logits_processors import (
    Columns,
    ForcePrefix,
    Sample,
    logits_processors,
)
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Frame, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary


@dataclass(frozen=True)
class Generator:
    models: Sequence[Network]
    vocabulary: Vocabulary
    route: Route  # for a UniLM, the objective "l2r" continues the source
    settings: SearchSettings
    shortlist: Tokens | None = None  # the only ids to consider, in order
    kernels: Kernels = field(default_factory=Kernels)
    common: Tokens | None = None  # the pieces of the target language, for `keep_language`

    @cached_property
    def family(self) -> Family:
        return family_of(self.models[0].model_type)

    @cached_property
    def frame(self) -> Frame:
        return self.family.framing(self.vocabulary)(self.route)

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.settings, self.vocabulary, self.route.target, self.common)

    def check_max_length(self, longest_source: int) -> None:
        """A length that was asked for must fit. The default gives way to the position table."""
        settings = self.settings
        wanted = settings.max_len if settings.is_max_len_given else settings.min_len
        if wanted > (longest := self._max_output_length(longest_source)):
            raise InputError(
                f"the position table has room for {max(longest, 0)} tokens after a source of "
                f"{longest_source}, not {wanted}; ask for shorter output, or cut the sources"
            )

    @torch.inference_mode()
    @without_cudnn_attention()
    def __call__(
        self, src_tokens: Tensor, constraints: Sequence[SourceConstraints] = ()
    ) -> list[list[Hypothesis]]:
        """Sources are (B, T), each in its frame and padded on the right.

        A source has no hypotheses if the controls and its constraints cannot all hold.
        """
        return to_the_end(self.start(src_tokens, constraints))

    def start(
        self,
        src_tokens: Tensor,
        constraints: Sequence[SourceConstraints] = (),
        waiting: list[Any] | None = None,
    ) -> Steps:
        """The same, a step at a time. Searches with one `waiting` list share their steps."""
        vocabulary, settings = self.vocabulary, self.settings
        lengths = ((src_tokens != vocabulary.pad).sum(1) - self.frame.overhead).tolist()
        limits = list(map(self._limit, lengths))
        checkers = [
            ConstraintChecker(self.constraints, own)
            for own in constraints or [SourceConstraints()] * len(limits)
        ]
        needs_text = settings.controls.needs_text or any(
            checker.terms or (checker.prefix and len(checker.prefix) >= limit)
            for checker, limit in zip(checkers, limits, strict=True)
        )
        if needs_text:
            steps = self._search_with_text(
                self._decoder(src_tokens, waiting), src_tokens, limits, checkers
            )
        else:
            copies = src_tokens.repeat_interleave(self._copies, 0)
            steps = self._search_in_batch(
                self._decoder(copies, waiting), src_tokens, limits, checkers
            )
        return self._marked(steps, limits, lengths)

    def _marked(self, steps: Steps, limits: list[int], lengths: list[int]) -> Steps:
        end, found = self.vocabulary.eos, (yield from steps)
        return [
            [each.marked_if_cut(limit, end) for each in hypotheses]
            if length
            else [Hypothesis([end], [0.0], 0.0)]
            for hypotheses, limit, length in zip(found, limits, lengths, strict=True)
        ]

    @property
    def _copies(self) -> int:
        return self.settings.nbest if self.settings.sampling else 1

    def _search_in_batch(
        self,
        decoder: Decoder,
        src_tokens: Tensor,
        limits: list[int],
        checkers: list[ConstraintChecker],
    ) -> Steps:
        """Each sample is a sentence of its own, with one beam."""
        settings, columns, copies = self.settings, self._columns, self._copies
        processors = logits_processors(settings, columns)
        ids = columns.ids.cpu().numpy() if any(each.prefix for each in checkers) else np.arange(0)
        prefixes = [
            ids.searchsorted(each.prefix).tolist() for each in checkers for _ in range(copies)
        ]
        if any(prefixes):
            word_endings = columns.ids.new_tensor(
                np.flatnonzero(self.constraints.extends_prefix[ids])
            )
            processors.append(ForcePrefix(prefixes, word_endings))
        if settings.sampling:
            rngs = [rng for source in src_tokens for rng in self._rngs(source)]
            processors.append(Sample(settings, rngs, list(map(len, prefixes))))
            settings = settings.changed(beam=1, nbest=1, consensus=False)
        max_lens = src_tokens.new_tensor(limits).repeat_interleave(copies)
        found = yield from beam_search(decoder, max_lens, columns, settings, processors)
        return [
            sorted(chain(*found[start : start + copies]), key=lambda each: -each.score)
            for start in range(0, len(found), copies)
        ]

    def _search_with_text(
        self,
        decoder: Decoder,
        src_tokens: Tensor,
        limits: list[int],
        checkers: list[ConstraintChecker],
    ) -> Steps:
        ids, forced = self._columns.ids.cpu().numpy(), max(len(self._columns.prompt) - 1, 0)
        searches = [
            [SourceSearch(checker, ids, limit, forced, rng) for rng in self._rngs(source) or [None]]
            for source, limit, checker in zip(src_tokens, limits, checkers, strict=True)
        ]
        return constrained_search(decoder, searches, self._columns, self.settings)

    def _decoder(self, src_tokens: Tensor, waiting: list[Any] | None) -> Decoder:
        ids = self._columns.ids
        outputs = slice(len(ids)) if self.shortlist is None else ids
        context = DecoderContext(
            self.vocabulary, self.route, self.frame, outputs, self.kernels, waiting
        )
        decoders = [self.family.decoder(model, src_tokens, context) for model in self.models]
        return decoders[0] if len(decoders) == 1 else Ensemble(decoders)

    def _rngs(self, source: Tensor) -> list[Any]:
        """One for each sample, if it samples. The seed and the text decide them."""
        settings, text = self.settings, source[source != self.vocabulary.pad].cpu().numpy()
        seeds = ([settings.seed, zlib.crc32(text.tobytes()), n] for n in range(settings.nbest))
        return list(map(np.random.default_rng, seeds)) if settings.sampling else []

    def _limit(self, source: int) -> int:
        """The most pieces of output. An empty line stays empty."""
        settings = self.settings
        wanted = int(source * settings.max_len_per_source_token) + settings.max_len
        return source and min(max(wanted, settings.stretched_len), self._max_output_length(source))

    def _max_output_length(self, source: int) -> int:
        return min(model.max_output_length(source) for model in self.models)

    @cached_property
    def _columns(self) -> Columns:
        vocabulary, settings = self.vocabulary, self.settings
        device = next(self.models[0].parameters()).device
        ids = np.arange(vocabulary.output_size(self.route.target))
        if self.shortlist is not None:
            ids = self.shortlist
        suppressed = [
            vocabulary.index(name) for name in settings.conventions.suppressed if name in vocabulary
        ]
        if settings.conventions.library == "fairseq":
            banned = ~vocabulary.is_writable[ids] & (ids != vocabulary.eos)
            spaces, prompt = vocabulary.is_space[ids], []
        else:  # transformers lets a model write control symbols, and leaves them out of the text
            prompt = self.frame.prompt
            ids, listed = np.union1d(ids, prompt).astype(ids.dtype), ids
            banned, spaces = ~np.isin(ids, listed), np.zeros(len(ids), bool)
        ends = np.isin(ids, [vocabulary.index(name) for name in settings.conventions.other_ends])

        def tensor(values: Tokens) -> Tensor:
            return torch.from_numpy(values).to(device)

        return Columns(
            end=int(ids.searchsorted(vocabulary.eos)),
            ids=tensor(ids),
            banned=tensor(np.flatnonzero(banned | np.isin(ids, suppressed))),
            spaces=tensor(np.flatnonzero(spaces)),
            prompt=tensor(ids.searchsorted(prompt)),
            other_ends=np.flatnonzero(ends).tolist(),
        )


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
