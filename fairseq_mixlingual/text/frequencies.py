"""How common a language's words are."""

from collections.abc import Mapping
from types import ModuleType

from fairseq_mixlingual.text.languages import base_language

COMMON_WORD = 1e-4  # of all words; so frequent a word is seldom a name, or needs no source as one


def wordfreq() -> ModuleType:
    """Few texts need it, and importing it slows a start."""
    import wordfreq

    return wordfreq


def word_frequencies(lang: str) -> Mapping[str, float]:
    """Each word in lower case, with its share of all words. Empty if wordfreq has no such list."""
    if (language := base_language(lang)) not in wordfreq().available_languages():
        return {}
    return wordfreq().get_frequency_dict(language)
