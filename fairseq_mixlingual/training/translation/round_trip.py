"""NCLS's filter (Zhu et al. 2019): trust a translation if it translates back to the original."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge, ngram_overlap
from fairseq_mixlingual.pipeline.reading import read
from fairseq_mixlingual.pipeline.summary import Draft
from fairseq_mixlingual.pipeline.translating import Translator
from fairseq_mixlingual.preparation.keys import fold
from fairseq_mixlingual.text.identification import other_language
from fairseq_mixlingual.text.sentences import join_sentences

PASSING_SHARE = 2 / 3  # of a text's sentences


class RoundTrip(NamedTuple):
    original: str
    translation: str
    back: str | None  # None if nothing translates back


def round_trips(
    texts: Sequence[str], forward: Translator, backward: Translator | None
) -> list[list[RoundTrip]]:
    """The sentences of each text, with what becomes of them."""
    split = forward.texts(list(map(read, texts)))
    originals = [original for pairs in split for original, _ in pairs]
    there = [_kept(draft) for pairs in split for _, draft in pairs]
    back: list[str | None] = [None] * len(there)
    if backward:
        lang = backward.step.route.target
        back = [join_sentences((d.text for _, d in pairs), lang) for pairs in backward.texts(there)]
    trips = map(RoundTrip, originals, there, back)
    return [[next(trips) for _ in pairs] for pairs in split]


def _kept(draft: Draft) -> str:
    """A faulty translation counts as missing. One in the wrong language is left to the filter."""
    is_faulty = any(each.kind != "wrong_language" for each in draft.faults)
    return "" if is_faulty else draft.text


@dataclass(frozen=True)
class RoundTripFilter:
    rouge: Rouge  # for the original language
    into: str
    min_rouge1: float
    min_rouge2: float

    def __post_init__(self) -> None:
        for n, least in enumerate((self.min_rouge1, self.min_rouge2), 1):
            if not (least == 0 or 1 <= least <= 100):
                raise InputError(
                    f"--min-rouge{n} is a score out of 100, such as 45; give 0, or 1 to 100, "
                    f"not {least}"
                )

    def fault(self, sentences: Sequence[RoundTrip]) -> str | None:
        """Why a text's translation cannot be kept, if there is a reason."""
        if any(not each.translation and fold(each.original) for each in sentences):
            return "incomplete"
        original = " ".join(each.original for each in sentences)
        translation = " ".join(each.translation for each in sentences)
        # A translator that only copies would pass the round trip with full marks.
        if fold(translation) == fold(original) or other_language(translation, self.into):
            return "untranslated"
        passed = sum(map(self._passes, sentences))
        return None if passed >= PASSING_SHARE * len(sentences) else "round_trip"

    def _passes(self, sentence: RoundTrip) -> bool:
        if sentence.back is None:
            return True
        back, original = map(self.rouge.tokenize, (sentence.back, sentence.original))
        return all(
            ngram_overlap(back, original, n).score().f >= least
            for n, least in enumerate((self.min_rouge1, self.min_rouge2), 1)
            if len(original.tokens) >= n  # one word has no bigram to lose
        )
