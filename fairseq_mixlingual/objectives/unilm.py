"""The objectives of UniLM (Dong et al. 2019). Each is a cloze task under its own attention mask."""

from enum import IntEnum
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from fairseq_mixlingual.objectives import cloze, noise
from fairseq_mixlingual.objectives.table import Example, Lengths, Objective, Table
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class Mode(IntEnum):
    """An attention mask. Its value is the id of its first segment; a second has the next id."""

    BIDIRECTIONAL = 0
    LEFT_TO_RIGHT = 2
    RIGHT_TO_LEFT = 3
    SEQ2SEQ = 4


class Cloze(NamedTuple):
    tokens: Tokens  # [SOS] S1 [EOS] S2 [EOS], with some hidden
    answers: Tokens  # padding, but for the tokens to predict
    first_length: int  # of [SOS] S1 [EOS]
    mode: Mode


class ClozeObjective(Objective):
    mode: ClassVar[Mode]

    def cloze(self, example: Example, rng: Generator) -> Cloze:
        vocabulary = self.vocabulary
        segments = self.segments(example)
        ended = [np.append(segment, vocabulary.eos) for segment in segments]
        tokens = np.concatenate([[vocabulary.bos], *ended])
        first_length = len(segments[0]) + 2
        chosen = self.choose(tokens, first_length, rng)
        words = self._words[: np.searchsorted(self._words, vocabulary.output_size(example.lang))]
        hidden = cloze.hide(tokens, chosen, vocabulary.mask, words, rng)
        return Cloze(hidden, np.where(chosen, tokens, vocabulary.pad), first_length, self.mode)

    def segments(self, example: Example) -> list[Tokens]:
        return [example.source, example.target.tokens]

    def choose(self, tokens: Tokens, first_length: int, rng: Generator) -> noise.Mask:
        """Which positions to predict."""
        candidates = np.ones(len(tokens), bool)
        candidates[[0, first_length - 1]] = False
        candidates[-1] = self.mode in (Mode.LEFT_TO_RIGHT, Mode.SEQ2SEQ)  # these learn to stop
        return cloze.choose_ngrams(candidates, self.rates.mask_prob, rng)

    def longest(self, source: Lengths, target: Lengths) -> tuple[Lengths, Lengths]:
        return source + target + 2, target

    @cached_property
    def _words(self) -> Tokens:
        return np.flatnonzero(self.vocabulary.is_text)


class Pretraining(ClozeObjective):
    """Reads a passage of a document, cut in two."""

    kind, cross_lingual, generates, reads_passages = "monolingual", False, False, True

    def room(self, source: int, target: int) -> tuple[int, int]:
        return (source + target,) * 2


class Bidirectional(Pretraining):
    mode, weight, unrelated_share = Mode.BIDIRECTIONAL, 2.0, 0.5


class SequenceToSequence(Pretraining):
    mode, weight = Mode.SEQ2SEQ, 2.0


class LeftToRight(Pretraining):
    mode = Mode.LEFT_TO_RIGHT

    def segments(self, example: Example) -> list[Tokens]:
        return [np.concatenate(super().segments(example))]


class RightToLeft(LeftToRight):
    mode = Mode.RIGHT_TO_LEFT


class MonolingualSummarization(ClozeObjective):
    kind, cross_lingual, mode = "summaries", False, Mode.SEQ2SEQ

    def choose(self, tokens: Tokens, first_length: int, rng: Generator) -> noise.Mask:
        """Only the summary is hidden, its end symbol included."""
        target = noise.choose_tokens(len(tokens) - first_length, self.rates.target_mask_prob, rng)
        return np.append(np.zeros(first_length, bool), target)


class CrossLingualSummarization(MonolingualSummarization):
    cross_lingual = True


UNILM_OBJECTIVES: Table = {
    "bidirectional": Bidirectional,
    "l2r": LeftToRight,
    "r2l": RightToLeft,
    "seq2seq": SequenceToSequence,
    "ms": MonolingualSummarization,
    "cls": CrossLingualSummarization,
}
