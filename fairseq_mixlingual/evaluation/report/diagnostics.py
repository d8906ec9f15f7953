"""The faults that ROUGE does not name: wrong lengths, repetition, copying, the wrong language."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_mixlingual.evaluation.scoring.checks import in_wrong_script
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.scripts import fits_language
from fairseq_mixlingual.text.words import split_words

_MIN_WORDS = 1000  # on each side, to learn how two languages differ
_MAX_WORDS = 100_000
_MIN_LOG_ODDS = 3  # in nats; a text with less evidence is taken to be right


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


class LanguageCheck:
    """Finds the texts that are in another script than the target's, or in the source language.

    Two languages of one script are told apart by naive Bayes over letter trigrams, with the
    articles as samples of one and the references as samples of the other.
    """

    def __init__(
        self,
        articles: Sequence[str],
        references: Sequence[str],
        source_lang: str | None,
        target_lang: str,
    ) -> None:
        self.target_lang = target_lang
        self.script_decides = fits_language("a", target_lang) is not None
        self.log_odds: dict[str, float] = {}  # of a trigram: the source language over the target
        if source_lang is None or base_language(source_lang) == base_language(target_lang):
            return
        if 2 * len(in_wrong_script(articles[:100], target_lang)) > len(articles[:100]):
            return  # the scripts tell them apart
        samples = _sample(articles), _sample(references)
        size = min(map(len, samples))  # equal sizes need no normalising
        if size < _MIN_WORDS:
            self.script_decides = False  # which would pass the likeliest wrong language as right
        else:
            source, target = (Counter(_letter_trigrams(words[:size])) for words in samples)
            self.log_odds = {
                key: math.log((source[key] + 1) / (target[key] + 1)) for key in source | target
            }

    def wrong(self, texts: Sequence[str]) -> set[int] | None:
        """The indices of those texts, or None if there is no way to tell."""
        if not self.script_decides and not self.log_odds:
            return None
        found = set(in_wrong_script(texts, self.target_lang))
        for index, text in enumerate(texts if self.log_odds else ()):
            # A word counts once, or an output that loops on a name would be sure to be foreign.
            trigrams = _letter_trigrams(list(dict.fromkeys(words_of(text))))
            if sum(self.log_odds.get(trigram, 0) for trigram in trigrams) > _MIN_LOG_ODDS:
                found.add(index)
        return found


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
        empty=100 * sum(not text.strip() for text in texts) / len(texts),
        distinct=100 * len({text.strip() for text in texts}) / len(texts),
    )


def _word_trigrams(words: list[str]) -> list[tuple[str, str, str]]:
    return list(zip(words, words[1:], words[2:], strict=False))


def _letter_trigrams(words: list[str]) -> list[str]:
    return [f" {word} "[start : start + 3] for word in words for start in range(len(word))]


def _sample(texts: Sequence[str]) -> list[str]:
    """Words from every text, the first of each before the second of any."""
    share = _MAX_WORDS // max(1, len(texts)) + 1
    ranked = (each for text in texts for each in enumerate(words_of(text)[:share]))
    return [word for _, word in sorted(ranked, key=lambda each: each[0])]
