"""The names in a summary's sentence that its source lacks."""

import unicodedata

import regex

from fairseq_mixlingual.evidence.sources import SourceText
from fairseq_mixlingual.evidence.tracing import shares_words
from fairseq_mixlingual.text.frequencies import COMMON_WORD, word_frequencies
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.scripts import fits_language

STEM = 4  # letters; so "Scottish" may stand for "Scotland"
_CAPITALIZE_NOUNS = ("de", "lb")
NAME = regex.compile(r"(?<=[\w,] )\p{Lu}\p{Ll}{3,}")  # not at the start of a sentence or a quote


def foreign_names(sentence: str, lang: str, source: SourceText) -> list[str]:
    names = NAME.findall(sentence)
    if not regex.search(r"\b\p{Ll}{4}", sentence) and len(names) > 3:  # a headline's capitals
        return []
    known = plain_letters(source.text) if names else ""
    lacking = [
        name for name in names if not regex.search(rf"\b{plain_letters(name)[:STEM]}", known)
    ]
    if not shares_words(lang, source.lang):
        return [name for name in lacking if _is_spelt_alike(name, lang, source.lang)]
    return [] if base_language(lang) in _CAPITALIZE_NOUNS else lacking


def _is_spelt_alike(name: str, lang: str, source_lang: str) -> bool:
    """Whether the source's language has the name too, unlike a translated name or a German noun."""
    there, here = (word_frequencies(each) for each in (source_lang, lang))
    if not (there and here and fits_language(name, source_lang) and fits_language(name, lang)):
        return False
    share = there.get(name.casefold(), 0.0)
    return 0 < share < COMMON_WORD and share >= here.get(name.casefold(), 0.0)


def plain_letters(text: str) -> str:
    return regex.sub(r"\pM", "", unicodedata.normalize("NFKD", text.casefold()))
