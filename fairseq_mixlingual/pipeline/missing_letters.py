"""The letter that a model had no piece for, in a word that is not from the source: "�sterreich"."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import product

from fairseq_mixlingual.text.frequencies import wordfreq
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.words import is_unspaced
from fairseq_mixlingual.vocabulary.vocabulary import GAP

MOST_GAPS = 2
COMMON = 1e-6  # the least frequency of a compound's part; rarer entries are often no words
LINKS = ("", "s", "n", "e")  # between the parts of a compound


def commonest_spelling(
    word: str, lang: str, can_spell: Callable[[str], bool], starts_sentence: bool
) -> str | None:
    """The word with letters in its gaps, if any of those that the model lacks make a known word."""
    language = base_language(lang)
    if is_unspaced(lang) or word.count(GAP) > MOST_GAPS:
        return None
    if language not in wordfreq().available_languages():
        return None
    is_capitals = word.isupper() and len(word) > 2

    def choices(place: int) -> list[str]:
        if word[place] != GAP:
            return [word[place]]
        lacking = []
        for letter in _alphabet(language):
            if can_spell(letter):  # then only its capital can be missing
                forms = [letter.upper()] if place == 0 or is_capitals else []
            else:
                forms = [
                    letter.upper() if is_capitals or (starts_sentence and not place) else letter
                ]
            lacking += [form for form in forms if not can_spell(form)]
        return lacking

    spellings = ["".join(letters) for letters in product(*map(choices, range(len(word))))]
    for measure in (_frequency, _frequency_as_compound):
        best = max(spellings, key=lambda each: measure(each, language), default=None)
        if best and measure(best, language):
            return best
    return None


def _frequency(word: str, language: str) -> float:
    return wordfreq().word_frequency(word, language)


def _frequency_as_compound(word: str, language: str) -> float:
    """That of the rarer part, in the best split into two common words, as of "Ölarbeiter"."""
    frequencies = [
        min(_frequency(word[:cut], language), _frequency(rest, language))
        for cut in range(2, len(word) - 1)
        for link in LINKS
        if word.startswith(link, cut) and len(rest := word[cut + len(link) :]) >= 3
    ]
    return max((each for each in frequencies if each >= COMMON), default=0)


@cache
def _alphabet(language: str) -> list[str]:
    """The letters outside ASCII that the language's common words have."""
    counts = Counter("".join(wordfreq().top_n_list(language, 20_000)))
    return [
        each for each, n in counts.most_common() if n >= 3 and each.isalpha() and not each.isascii()
    ]
