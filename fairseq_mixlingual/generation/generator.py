"""From source tokens to hypotheses: the one path behind every command that generates."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.controls import Controls, Judge
from fairseq_mixlingual.generation.families import Family, family_of
from fairseq_mixlingual.generation.hypotheses import Demands, Hypothesis
from fairseq_mixlingual.generation.kernels import Kernels
from fairseq_mixlingual.generation.search import Decoder, Job, beam_search
from fairseq_mixlingual.generation.settings import SearchSettings
from fairseq_mixlingual.generation.steered_search import Track, steered_search
from fairseq_mixlingual.generation.steps import Symbols
from fairseq_mixlingual.models.gpu import without_cudnn_attention
from fairseq_mixlingual.models.network import Network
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
        return family_of(self.models[0].shape)

    @cached_property
    def frame(self) -> Frame:
        return self.family.framing(self.vocabulary)(self.route)

    @cached_property
    def controls(self) -> Controls:
        return Controls(self.settings, self.vocabulary, self.route.target, self.common)

    def check_room(self, longest_source: int) -> None:
        """A length that was asked for must fit. The default gives way to the position table."""
        settings = self.settings
        wanted = settings.max_len if settings.is_max_len_given else settings.min_len
        if wanted > (room := self._room(longest_source)):
            raise InputError(
                f"the position table has room for {max(room, 0)} tokens after a source of "
                f"{longest_source}, not {wanted}; ask for shorter output, or cut the sources"
            )

    @torch.inference_mode()
    @without_cudnn_attention()
    def __call__(
        self, src_tokens: Tensor, demands: Sequence[Demands] = ()
    ) -> list[list[Hypothesis]]:
        """Sources are (B, T), each in its frame and padded on the right.

        A source has no hypotheses if the controls and its demands cannot all hold.
        """
        vocabulary, settings, symbols = self.vocabulary, self.settings, self._symbols
        lengths = ((src_tokens != vocabulary.pad).sum(1) - self.frame.overhead).tolist()
        limits = list(map(self._limit, lengths))
        outputs = slice(len(symbols.ids)) if self.shortlist is None else symbols.ids
        job = Job(vocabulary, self.route, self.frame, outputs, self.kernels)
        decoders = [self.family.decoder(model, src_tokens, job) for model in self.models]
        decoder = decoders[0] if len(decoders) == 1 else Ensemble(decoders)
        has_demands = any(each.terms or each.names or each.prefix for each in demands)
        if settings.sampling or settings.reads_text or has_demands:
            sources = [row[row != vocabulary.pad] for row in src_tokens.cpu().numpy()]
            tracks = map(self._tracks, sources, limits, demands or [Demands()] * len(sources))
            found = steered_search(decoder, list(tracks), symbols, settings)
        else:
            found = beam_search(decoder, src_tokens.new_tensor(limits), symbols, settings)
        return [
            [each.marked_if_cut(limit, vocabulary.eos) for each in hypotheses]
            if length
            else [Hypothesis([vocabulary.eos], [0.0], 0.0)]
            for hypotheses, limit, length in zip(found, limits, lengths, strict=True)
        ]

    def _tracks(self, source: Tokens, limit: int, demands: Demands) -> list[Track]:
        settings, judge = self.settings, Judge(self.controls, demands)
        shared = (
            judge,
            self._symbols.ids.cpu().numpy(),
            limit,
            max(len(self._symbols.prompt) - 1, 0),
        )
        if not settings.sampling:
            return [Track(*shared, None)]
        seeds = ([settings.seed, zlib.crc32(source.tobytes()), n] for n in range(settings.nbest))
        return [Track(*shared, np.random.default_rng(seed)) for seed in seeds]

    def _limit(self, source: int) -> int:
        """The most pieces of output. An empty line stays empty."""
        settings = self.settings
        wanted = int(source * settings.max_len_per_source_token) + settings.max_len
        return source and min(max(wanted, settings.stretched_len), self._room(source))

    def _room(self, source: int) -> int:
        return min(model.output_room(source) for model in self.models)

    @cached_property
    def _symbols(self) -> Symbols:
        vocabulary, settings = self.vocabulary, self.settings
        device = next(self.models[0].parameters()).device
        ids = np.arange(vocabulary.output_size(self.route.target))
        if self.shortlist is not None:
            ids = self.shortlist
        suppressed = [vocabulary.index(name) for name in settings.suppressed if name in vocabulary]
        if settings.convention == "fairseq":
            banned = ~vocabulary.is_writable[ids] & (ids != vocabulary.eos)
            spaces, prompt = vocabulary.is_space[ids], []
        else:  # transformers lets a model write control symbols, and leaves them out of the text
            prompt = self.frame.prompt
            ids, listed = np.union1d(ids, prompt), ids
            banned, spaces = ~np.isin(ids, listed), np.zeros(len(ids), bool)
        columns = np.flatnonzero(banned | np.isin(ids, suppressed)), np.flatnonzero(spaces)
        tensors = (
            torch.from_numpy(each).to(device) for each in (ids, *columns, ids.searchsorted(prompt))
        )
        return Symbols(int(ids.searchsorted(vocabulary.eos)), *tensors)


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
