"""From a summary's sentences to the sentences of the source that they rest on."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairseq_mixlingual.errors import FatalError, InputError
from fairseq_mixlingual.evidence.sources import MOST_SOURCES, SourceText
from fairseq_mixlingual.text.languages import base_language, is_chinese
from fairseq_mixlingual.text.sentences import split_sentences

if TYPE_CHECKING:
    from fairseq_mixlingual.engines.encoders import SentenceEncoder, Vectors

# The first is a quarter of the size of the second, which knows twice as many languages.
SMALL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGE_ENCODER = "sentence-transformers/LaBSE"
_SMALL_ENCODERS_LANGUAGES = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
LEAST_COSINE = 0.25
LEAST_GAIN = 0.01  # in the cosine with the mean of the sources, which a further one must add


class Claim(NamedTuple):
    sentence: str  # as the reader gets it
    lang: str
    original: str | None = None  # what it was translated from, if that is in the source's language


def claims_of(summary: str, lang: str) -> list[Claim]:
    sentences = split_sentences(summary, lang)
    return [Claim(each, lang) for each in sentences if any(map(str.isalnum, each))]


def shares_words(lang: str, other: str) -> bool:
    if is_chinese(lang) and is_chinese(other):
        return True
    return base_language(lang) == base_language(other)


class Tracer:
    """Within a language it goes by words. Across languages it loads a multilingual encoder."""

    def __init__(self, encoder: str | Path | None = None, device: str | None = None) -> None:
        self._name, self._device = encoder and str(encoder), device

    def load(self, source_lang: str, lang: str) -> "SentenceEncoder":
        known = _SMALL_ENCODERS_LANGUAGES.split()
        is_known = all(base_language(each) in known for each in (source_lang, lang))
        default = SMALL_ENCODER if is_known else LARGE_ENCODER
        return _open_encoder(self._name or default, self._device)

    def __call__(self, source: SourceText, claims: Sequence[Claim]) -> list[list[int]]:
        """For each claim, the indices of its sources, the closest first."""
        found, vectors = [], None
        for claim in claims:
            if claim.original or shares_words(claim.lang, source.lang) or not source.sentences:
                found.append(source.sharing_words(claim.original or claim.sentence))
                continue
            encoder = self.load(source.lang, claim.lang)
            if vectors is None:
                vectors = encoder([_one_line(each.text) for each in source.sentences])
            found.append(_closest(encoder([claim.sentence])[0], vectors))
        return found


def _closest(claim: "Vectors", sentences: "Vectors") -> list[int]:
    """Greedily, those whose sum points most nearly as the claim does."""
    chosen: list[int] = []
    total, best = 0 * claim, LEAST_COSINE - LEAST_GAIN
    while len(chosen) < min(MOST_SOURCES, len(sentences)):
        sums = sentences + total
        cosines = sums @ claim / ((sums**2).sum(1) ** 0.5 + 1e-9)
        cosines[chosen] = -1
        index = int(cosines.argmax())
        if cosines[index] < best + LEAST_GAIN:
            break
        chosen.append(index)
        total, best = sums[index], cosines[index]
    return chosen


def _one_line(text: str) -> str:
    return " ".join(text.split())


@lru_cache(2)
def _open_encoder(name: str, device: str | None) -> "SentenceEncoder":
    from fairseq_mixlingual.engines.encoders import SentenceEncoder

    try:
        return SentenceEncoder(name, device)
    except InputError as error:
        raise FatalError(f"evidence across languages needs an --encoder: {error}") from None
