"""The words for numbers in any language, from the spelling rules of Unicode's CLDR."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

from unicode_rbnf import FormatPurpose, RbnfEngine
from unicode_rbnf.engine import RbnfError

from fairseq_mixlingual.text.words import fold_case

SCALES = [10**power for power in (2, 3, 4, 5, 6, 7, 8, 9, 12)]
_ABBREVIATIONS = {
    "de": {"tsd": 10**3, "mio": 10**6, "mill": 10**6, "mrd": 10**9},
    "en": {"k": 10**3, "lakh": 10**5, "m": 10**6, "mn": 10**6, "mln": 10**6, "crore": 10**7}
    | {"b": 10**9, "bn": 10**9, "bln": 10**9, "tn": 10**12},
    "fr": {"k": 10**3, "m": 10**6, "md": 10**9, "mds": 10**9},
    "pl": {"tys": 10**3, "mln": 10**6, "mld": 10**9},
    "ru": {"тыс": 10**3, "млн": 10**6, "млрд": 10**9, "трлн": 10**12},
    "uk": {"тис": 10**3, "млн": 10**6, "млрд": 10**9, "трлн": 10**12},
}
# Chinese and Japanese build every number from single characters, in any of their scripts.
_HAN_DIGITS = dict(zip("零〇一二三四五六七八九两兩俩", [0, *range(10), 2, 2, 2], strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}


class NumberWord(NamedTuple):
    value: int
    kind: str  # "cardinal", "ordinal", "scale" (it multiplies what is before it) or "abbreviation"


@cache
def number_words(language: str) -> dict[str, NumberWord]:
    """By their case-folded text, with spaces for hyphens. Empty if CLDR lacks the language."""
    if language in ("ja", "zh"):
        digits = {text: NumberWord(value, "cardinal") for text, value in _HAN_DIGITS.items()}
        return digits | {text: NumberWord(value, "scale") for text, value in _HAN_SCALES.items()}
    if language not in RbnfEngine.get_supported_languages():
        return {}
    engine = RbnfEngine.for_language(language)

    def spellings(number: int, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> set[str]:
        with suppress(RbnfError, ValueError):  # not every language has rules for ordinals
            texts = engine.format_number(number, purpose).text_by_ruleset.values()
            return {fold_case(text, language).replace("-", " ").strip() for text in texts}
        return set()

    words: dict[str, NumberWord] = {}
    for number in range(1, 101):
        words |= dict.fromkeys(
            spellings(number, FormatPurpose.ORDINAL), NumberWord(number, "ordinal")
        )
    for number in [*range(100), *range(200, 1000, 100)]:
        words |= dict.fromkeys(spellings(number), NumberWord(number, "cardinal"))
    for scale in SCALES:
        for count in (1, 2, 5):  # a scale has up to three forms, as in Russian
            prefixes = spellings(count) | ({""} if count == 1 else set())
            for text in spellings(count * scale):
                prefix = max(filter(text.startswith, prefixes), key=len, default=None)
                rest = "" if prefix is None else text.removeprefix(prefix).strip()
                if rest and " " not in rest and not _is_compound(rest, words):
                    words.setdefault(rest, NumberWord(scale, "scale"))
    for text in spellings(102):  # Spanish has "cien", but "ciento dos"
        if len(text.split()) > 1:
            words.setdefault(text.split()[0], NumberWord(100, "cardinal"))
    for text, value in _ABBREVIATIONS.get(language, {}).items():
        words[text] = NumberWord(value, "abbreviation")
    return {text: word for text, word in words.items() if not any(map(str.isdigit, text))}


def _is_compound(text: str, words: dict[str, NumberWord]) -> bool:
    """Whether it is two words already known, as "zehntausend" is."""
    return any(text[:cut] in words and text[cut:] in words for cut in range(1, len(text)))
