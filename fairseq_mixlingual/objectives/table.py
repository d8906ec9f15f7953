"""The objectives of Xu et al. (2020), Table 1, and cross-lingual summarization itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairseq_mixlingual.objectives import noise
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

Lengths = NDArray[np.int64]
Direction = tuple[str, str]


class Text(NamedTuple):
    tokens: Tokens  # with no tags and no end symbol
    lang: str


class Example(NamedTuple):
    source: Tokens
    target: Text
    follows: bool = True  # False for the unrelated pairs of next-sentence prediction

    @property
    def lang(self) -> str:
        return self.target.lang


@dataclass(frozen=True)
class NoiseRates:
    mlm_mask_prob: float = 0.15
    mlm_span_length: float = 0.0  # 0 masks each token independently
    dae_shuffle_window: float = 3.0
    dae_drop_prob: float = 0.1
    dae_mask_prob: float = 0.1
    mask_prob: float = 0.15  # UniLM's, in pre-training
    target_mask_prob: float = 0.7  # and in fine-tuning


@dataclass(frozen=True)
class Objective:
    """Makes an example from the two sides of a corpus. A monolingual text is both sides."""

    vocabulary: Vocabulary
    rates: NoiseRates = NoiseRates()

    kind: ClassVar[str]  # of the corpora that it reads
    cross_lingual: ClassVar[bool]
    generates: ClassVar[bool] = True  # whether its output is text that a user would want
    weight: ClassVar[float] = 1.0  # in a mixture, unless --objectives gives one
    reads_passages: ClassVar[bool] = False  # runs of a document's lines, rather than single ones
    unrelated_share: ClassVar[float] = 0.0  # of passages, whose second half comes from elsewhere

    @classmethod
    def directions(cls, source: str, target: str) -> list[Direction]:
        """The ways to read a corpus that has these languages."""
        return [(source, target)] if cls.cross_lingual == (source != target) else []

    def example(self, source: Text, target: Text, rng: Generator) -> Example:
        return Example(source.tokens, target)

    def longest(self, source: Lengths, target: Lengths) -> tuple[Lengths, Lengths]:
        """Upper bounds on the lengths of examples, since batches are sized before noise."""
        return source, target

    def room(self, source: int, target: int) -> tuple[int, int]:
        """How long each side may be, for its example to fit these lengths."""
        return source, target


class MaskedLanguageModel(Objective):
    kind, cross_lingual, generates = "monolingual", False, False

    def example(self, source: Text, target: Text, rng: Generator) -> Example:
        return self.mask(source, rng)

    def mask(self, text: Text, rng: Generator) -> Example:
        length, rate, span = len(text.tokens), self.rates.mlm_mask_prob, self.rates.mlm_span_length
        if span:
            chosen = noise.choose_spans(length, rate, span, rng)
        else:
            chosen = noise.choose_tokens(length, rate, rng)
        corrupted, hidden = noise.replace_spans(text.tokens, chosen, self.vocabulary.sentinels)
        return Example(corrupted, Text(hidden, text.lang))

    def longest(self, source: Lengths, target: Lengths) -> tuple[Lengths, Lengths]:
        return source, source + 1

    def room(self, source: int, target: int) -> tuple[int, int]:
        return (min(source, target - 1),) * 2


class CrossLingualMaskedLanguageModel(MaskedLanguageModel):
    kind, cross_lingual = "parallel", True

    def example(self, source: Text, target: Text, rng: Generator) -> Example:
        sides = [source.tokens, target.tokens]
        side = rng.integers(2)
        sides[side], hidden, _ = self.mask((source, target)[side], rng)
        return Example(np.concatenate([sides[0], [self.vocabulary.eos], sides[1]]), hidden)

    def longest(self, source: Lengths, target: Lengths) -> tuple[Lengths, Lengths]:
        return source + 1 + target, np.maximum(source, target) + 1

    def room(self, source: int, target: int) -> tuple[int, int]:
        return super().room((source - 1) // 2, target)


class DenoisingAutoEncoder(Objective):
    kind, cross_lingual, generates = "monolingual", False, False

    def example(self, source: Text, target: Text, rng: Generator) -> Example:
        tokens = noise.shuffle_locally(source.tokens, self.rates.dae_shuffle_window, rng)
        tokens = noise.drop_tokens(tokens, self.rates.dae_drop_prob, rng)
        tokens = noise.mask_tokens(tokens, self.rates.dae_mask_prob, self.vocabulary.mask, rng)
        return Example(tokens, target)

    def room(self, source: int, target: int) -> tuple[int, int]:
        return (min(source, target),) * 2


class MachineTranslation(Objective):
    kind, cross_lingual = "parallel", True

    @classmethod
    def directions(cls, source: str, target: str) -> list[Direction]:
        return super().directions(source, target) + super().directions(target, source)


class MonolingualSummarization(Objective):
    kind, cross_lingual = "summaries", False


class CrossLingualSummarization(Objective):
    kind, cross_lingual = "summaries", True


Table = Mapping[str, type[Objective]]

OBJECTIVES: Table = {
    "mlm": MaskedLanguageModel,
    "dae": DenoisingAutoEncoder,
    "ms": MonolingualSummarization,
    "cmlm": CrossLingualMaskedLanguageModel,
    "mt": MachineTranslation,
    "cls": CrossLingualSummarization,
}
