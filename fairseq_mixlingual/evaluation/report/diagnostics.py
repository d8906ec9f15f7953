"""The faults that ROUGE does not name: wrong lengths, repetition, copying, the wrong language."""

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_mixlingual.text.words import has_words, split_words


class Diagnostics(NamedTuple):
    """All but the length are percentages. None is what cannot be measured."""

    length: float  # in words, on average
    repetition: float | None  # of word trigrams, those that stand earlier in the same text
    copying: float | None  # of word trigrams, those that stand in the article
    wrong_language: float | None  # of texts
    empty: float
    distinct: float


def words_of(text: str) -> list[str]:
    """The same rule for every language, as an article and its summary may be in different ones."""
    return split_words(text, "und")


def diagnose(
    texts: Sequence[str], articles: Sequence[str] | None, wrong_language: set[int] | None
) -> Diagnostics:
    words = trigrams = repeated = copied = 0
    for index, text in enumerate(texts):
        own_words = words_of(text)
        own = _word_trigrams(own_words)
        words += len(own_words)
        trigrams += len(own)
        repeated += len(own) - len(set(own))
        if articles and own:
            copied += sum(map(set(_word_trigrams(words_of(articles[index]))).__contains__, own))
    return Diagnostics(
        length=words / len(texts),
        repetition=100 * repeated / trigrams if trigrams else None,
        copying=100 * copied / trigrams if trigrams and articles else None,
        wrong_language=None if wrong_language is None else 100 * len(wrong_language) / len(texts),
        empty=100 * sum(not has_words(text) for text in texts) / len(texts),
        distinct=100 * len({text.strip() for text in texts}) / len(texts),
    )


def _word_trigrams(words: list[str]) -> list[tuple[str, str, str]]:
    return list(zip(words, words[1:], words[2:], strict=False))
