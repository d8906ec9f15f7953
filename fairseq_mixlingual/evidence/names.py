"""The names in a summary's sentence that its source lacks."""

import unicodedata

import regex

from fairseq_mixlingual.evidence.sources import SourceText
from fairseq_mixlingual.evidence.tracing import shares_words
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.scripts import fits_language

STEM = 4  # letters; so "Scottish" may stand for "Scotland"
COMMON = 5.0  # on the Zipf scale; so frequent a word is seldom a name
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
    import wordfreq  # few texts need it, and it slows a start

    languages = [base_language(each) for each in (source_lang, lang)]
    if not all(
        fits_language(name, each) and each in wordfreq.available_languages() for each in languages
    ):
        return False
    there, here = (wordfreq.zipf_frequency(name, each) for each in languages)
    return 0 < there < COMMON and there >= here


def plain_letters(text: str) -> str:
    return regex.sub(r"\pM", "", unicodedata.normalize("NFKD", text.casefold()))
