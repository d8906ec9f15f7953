"""Words and letter case, by Unicode's rules."""

import re
import unicodedata
from functools import cache

import regex

from fairseq_mixlingual.text.languages import base_language, is_chinese

# Scripts that put no spaces between words, as the inside of a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

_DOTLESS_I = ("az", "crh", "gag", "tr")
_WORD = rf"(?V1)[[{UNSPACED}]&&\pL]\pM*|[[\pL--[{UNSPACED}]]\pM\pN]+"
# Joiners, soft hyphens and direction marks. A zero-width space does end a word.
_INVISIBLE = r"(?V1)[\p{Default_Ignorable_Code_Point}--\u200b]+"
# Latin, Greek and Cyrillic text without marks needs neither, and `re` is several times as fast.
_NOT_PLAIN = re.compile("[^\0-\xac\xae-\u02ff\u0370-\u0482\u048a-\u052f\u2010-\u2027]")
_PLAIN_WORD = re.compile(r"[^\W_]+")
# Punctuation that is part of a word's spelling: м'ясо, צה"ל, col·lecció.
_INNER_MARKS = {
    **dict.fromkeys(("be", "uk"), "['’ʼ](?<=[а-ґ].)(?=[а-ґ])"),
    **dict.fromkeys(("he", "yi"), "['\"׳״](?<=[א-ת].)(?=[א-ת])"),
    "ca": "·(?<=l.)(?=l)",
}


def is_unspaced(lang: str) -> bool:
    """Whether the language is written without spaces between its words."""
    return is_chinese(lang) or base_language(lang) in ("ja", "km", "lo", "mnw", "my", "shn", "th")


def fold_case(text: str, lang: str) -> str:
    """The text in NFKC and without case. In Turkish and its kin, I is the capital of ı."""
    text = unicodedata.normalize("NFKC", text)
    if base_language(lang) in _DOTLESS_I:
        text = text.replace("I", "ı")
    return text.casefold().replace("i\u0307", "i")  # what casefold makes of İ


def split_words(text: str, lang: str) -> list[str]:
    """Case-folded words. In a script without spaces, each letter with its marks is one."""
    text = fold_case(text, lang)
    if inner := _INNER_MARKS.get(base_language(lang)):
        text = re.sub(inner, "", text)
    if not _NOT_PLAIN.search(text):
        return _PLAIN_WORD.findall(text)
    return _compiled(_WORD).findall(_compiled(_INVISIBLE).sub("", text))


@cache
def _compiled(pattern: str) -> "regex.Pattern[str]":
    return regex.compile(pattern)


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
