"""The numbers in a text, by their values: 4.2 is 4,2, two is 2, and 300万 is 3 million.

A text is read generously for what it may have said, and cautiously for what it claims. So a
number is called invented only if no reading of it is among those of the source.
"""

import calendar
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

from fairseq_mixlingual.text.languages import base_language, is_chinese
from fairseq_mixlingual.text.number_words import NumberWord, number_words
from fairseq_mixlingual.text.words import fold_case, is_unspaced

Reading = frozenset[Fraction]  # one value, or the parts of a date or a time

# Elsewhere a number's word is too often another word too, so only digits are claims.
_SPELLED_OUT_IN = ("cs", "de", "en", "es", "fr", "it", "nl", "pl", "pt", "ro", "ru", "uk")
_INSIDE = {"ar": " و", "en": " and ", "pt": " e ", "zh": "[多余餘](?=[万萬亿億])"}  # a number
_HOMONYMS = {"fr": ("neuf",), "it": ("sei",), "ro": ("nouă",)}
# Chinese and Japanese numerals are parts of many words. They count things before one of these.
_COUNTER = re.compile(
    r"多?[个個名人位年月日天周次家项件所座台辆条只岁歳倍元米吨]|多?[美欧]元|公里|分钟|小时"
)
_NO_COUNT_AFTER = tuple("周週期拜第几幾数數")  # weekdays, ranks and "several"
_IMPLIED = {  # words that a translator may turn into a number
    "de": {r"beide\w?|doppel\w*|paar": [2], "dutzend": [12], r"jahrzehnt\w*": [10]}
    | {r"jahrhundert\w*": [100], r"halb\w*|hälfte": [30, 50], "viertel": [15, 25]},
    "en": {r"both|twice|doubl\w+|dual|pairs?|couples?|twins?|duo|ii": [2], "dozen": [6, 12]}
    | {r"tripl\w+|trio|thrice|iii|hat.trick": [3], "half": [2, 6, 30, 50], "fortnight": [2, 14]}
    | {"quarters?": [4, 15, 25], "century": [100], "noon|midday|midnight": [0, 12, 24]},
    "fr": {r"doubl\w+|couples?": [2], "dizaine|décennie": [10], "douzaine": [12]}
    | {"quinzaine": [15], "vingtaine": [20], "centaine|siècle": [100], r"demi\w?|moitié": [30, 50]},
    "zh": {"双|雙": [2], "半": [6, 30, 50]},
}
_ENGLISH_GROUPS = {"decade": 10, "dozen": 12, "centur": 100}  # "two decades" are 20 years

_DIGITS = r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,:'’]\d+)*"
_GROUPED = re.compile(r"(\d{1,3}(?P<mark>[,. '’])(?:\d{2,3}(?P=mark))*\d{3})(?:[.,](\d+))?")
_CLOCK = re.compile(r" ?(?:(?P<afternoon>p\.? ?m)|a\.? ?m|uhr)\b")
_DECADE = re.compile(r"'?s\b|ern?\b|年代")
_HAN_YEAR = re.compile("[零〇一二三四五六七八九]{4}(?=年)")
_HAN_TO_DIGITS = str.maketrans("零〇一二三四五六七八九", "00123456789")
_MOST_ATOMS = 30  # in one number
_LONGEST_LITERAL = 60  # characters; a longer run of digits is compared as text


class Number(NamedTuple):
    text: str
    readings: list[Reading]
    parts: list[Fraction]  # what it is made of: 3 in "3 million"
    start: int
    end: int
    is_claim: bool  # not "one", which is an article in most languages, nor "second" or "millions"


class SourceNumbers:
    """The numbers that a summary or a translation of this text may have."""

    def __init__(self, text: str, lang: str) -> None:
        self._original, self._language = text, _language(lang)

    def lacks(self, output: str, lang: str) -> list[str]:
        """The numbers of `output`, which is in `lang`, that this text does not have."""
        language = _language(lang)
        folded = _fold(output, language)
        return [
            number.text
            for number in _numbers(folded, language, whole_words=True)
            if number.is_claim and not self._has(number, folded, language)
        ]

    def _has(self, number: Number, output: str, language: str) -> bool:
        if self._has_literally(number.text):
            return True
        values = self._values
        if language != self._language:
            values = values | {Fraction(1)}  # from an article, as in "an hour"
            if not number_words(self._language):  # the source may have spelled it out
                values |= {part for part in number.parts if part <= 100 or part in values}
                return all(part in values for part in number.parts)
            if number.text.count(".") == 2 or output.startswith(("月", "월"), number.end):
                values |= self._months
        return any(reading <= values for reading in number.readings)

    def _has_literally(self, text: str) -> bool:
        """As in a name that was copied. This also spares reading the whole source."""
        return bool(re.search(rf"(?<![\w.,]){re.escape(text)}(?!\w|[.,]\d)", self._text))

    @cached_property
    def _text(self) -> str:
        return _fold(self._original, self._language)

    @cached_property
    def _values(self) -> set[Fraction]:
        text, language = self._text, self._language
        values: set[Fraction] = set()
        previous = None
        # Other languages join a number to the next word, as in "zweistündig".
        for number in _numbers(text, language, whole_words=language == "en"):
            values.update(number.parts, *number.readings)
            if previous and number.start - previous.end <= 6:
                values.update(_completed(previous, number))
            previous = number
            for word, size in _ENGLISH_GROUPS.items():
                if text.startswith(f" {word}", number.end):
                    values.update(size * part for part in number.parts)
        for words, implied in _IMPLIED.get(language, {}).items():
            if re.search(words if is_unspaced(language) else rf"\b(?:{words})\b", text):
                values.update(map(Fraction, implied))
        if language == "en":
            values.update(Fraction(size) for word, size in _ENGLISH_GROUPS.items() if word in text)
        return values

    @cached_property
    def _months(self) -> set[Fraction]:
        """Those that it may name in words. Only English names are known."""
        return {
            Fraction(month)
            for month in range(1, 13)
            if self._language != "en" or calendar.month_abbr[month].lower() in self._text
        }


def _language(lang: str) -> str:
    return "zh" if is_chinese(lang) else base_language(lang)


def _fold(text: str, language: str) -> str:
    text = re.sub("(?=[¼-¾⅐-⅞])", " ", text)  # or 5½ would become 51⁄2
    text = _HAN_YEAR.sub(lambda year: year[0].translate(_HAN_TO_DIGITS), text)
    text = re.sub(r"\bhalf a (?=\w+llion)", "0.5 ", text)
    return fold_case(text, language)


def _completed(first: Number, second: Number) -> Iterator[Fraction]:
    """What one end of a range leaves to the other: "3 to 4 million", and "2018-19"."""
    if not (first.parts and second.parts):
        return
    start, end = first.parts[0], second.parts[0]
    for reading in second.readings if end else ():
        yield from (start * value / end for value in reading)
    if start > 1000 and end < 100:
        yield start - start % 100 + end


@cache
def _atom_pattern(language: str) -> re.Pattern[str]:
    """It matches digits or a number's word, and the longest word first."""
    words = sorted(number_words(language), key=len, reverse=True)
    alternatives = "|".join(re.escape(word).replace(r"\ ", "[ -]") for word in words)
    return re.compile(rf"(?P<digits>{_DIGITS})|{alternatives or '(?!)'}")


@cache
def _start_pattern(language: str) -> re.Pattern[str]:
    """It finds the places at which a number may start."""
    initials = re.escape("".join({word[0] for word in number_words(language)}))
    edge = "" if is_unspaced(language) else r"\b"
    return re.compile(rf"\d|{edge}[{initials}]" if initials else r"\d")


def _numbers(text: str, language: str, whole_words: bool) -> Iterator[Number]:
    place = 0
    while start := _start_pattern(language).search(text, place):
        atoms = _atoms_from(text, start.start(), language)
        while atoms and _runs_on(text, atoms[-1], language, whole_words):
            atoms.pop()
        place = atoms[-1].end() if atoms else start.end()
        if atoms:
            yield _number(text, atoms, language)


def _word(atom: re.Match[str], language: str) -> NumberWord | None:
    return None if atom["digits"] else number_words(language)[atom[0].replace("-", " ")]


def _runs_on(text: str, atom: re.Match[str], language: str, whole_words: bool) -> bool:
    """Whether a number's word is only the start of another word, as "ten" is of "tennis"."""
    word = _word(atom, language)
    if word is None or is_unspaced(language) or not text[atom.end() : atom.end() + 1].isalpha():
        return False
    return whole_words or word.kind == "abbreviation" or len(atom[0]) < 3


def _atoms_from(text: str, start: int, language: str) -> list[re.Match[str]]:
    """The digits and words that make up one number, such as "two", "hundred" and "five"."""
    pattern = _atom_pattern(language)
    gap = re.compile(f"{_INSIDE[language]}|[ -]|" if language in _INSIDE else "[ -]|")
    atoms: list[re.Match[str]] = []
    place, room = start, None  # `room` is what a further plain number must be less than
    while atom := pattern.match(text, place):
        word = _word(atom, language)
        joined = not atoms or atoms[-1].end() == place
        if word is None:  # digits start a number, or follow a scale as in 3万5千
            if atoms and not (joined and room and is_unspaced(language)):
                break
            room = 0
        elif word.kind in ("scale", "abbreviation"):
            after_digits = bool(atoms and atoms[-1]["digits"])
            after_and = bool(atoms) and place - atoms[-1].end() > 1
            if after_and or (word.kind == "abbreviation" and not after_digits):
                break
            room = word.value
        elif room is not None and word.value >= room:
            break
        elif word.value:
            room = 10 ** (len(str(word.value)) - len(str(word.value).rstrip("0")))
        atoms.append(atom)
        if len(atoms) > _MOST_ATOMS:
            break
        between = gap.match(text, atom.end())
        assert between
        place = between.end()
    return atoms


def _number(text: str, atoms: list[re.Match[str]], language: str) -> Number:
    start, end = atoms[0].start(), atoms[-1].end()
    words = [_word(atom, language) for atom in atoms]
    if atoms[0]["digits"]:
        readings = _digit_readings(atoms[0][0], text, atoms[0].end())
        parts = [value for reading in readings for value in sorted(reading)]
        inside_a_name = re.fullmatch("[a-z]{2}", text[start - 1 : start] + text[end : end + 1])
        is_claim = not inside_a_name  # as in Seq2Seq
        if len(atoms) > 1:
            whole = [frozenset({_total(value, atoms, words)}) for value in parts]
            may_be_a_unit = len(atoms[1][0]) == 1 and atoms[1][0].isascii()  # "5m" of cloth
            readings = whole + readings if may_be_a_unit else whole
    else:
        total = _total(Fraction(0), atoms, words)
        readings = [frozenset({total})]
        parts = [Fraction(word.value) for word in words if word]
        counts = any(word and (word.kind == "cardinal" or word.value == 10) for word in words)
        is_rank = any(word and word.kind == "ordinal" for word in words)
        is_claim = (
            total > 1 and counts and not is_rank and _counts_things(text, start, end, language)
        )
    return Number(text[start:end], readings, parts, start, end, is_claim)


def _counts_things(text: str, start: int, end: int, language: str) -> bool:
    """Whether these words are surely a number here."""
    if language in ("ja", "zh"):
        if text.endswith(_NO_COUNT_AFTER, 0, start):
            return False
        return bool(_COUNTER.match(text, end)) or text.endswith("分之", 0, start)
    return language in _SPELLED_OUT_IN and text[start:end] not in _HOMONYMS.get(language, ())


def _total(first: Fraction, atoms: list[re.Match[str]], words: list[NumberWord | None]) -> Fraction:
    """A scale multiplies all the smaller terms before it. `first` is what opening digits mean."""
    terms: list[Fraction] = []
    for atom, word in zip(atoms, words, strict=True):
        if word is None:
            terms.append(Fraction(int(re.sub(r"\D", "", atom[0])[:20])) if terms else first)
        elif word.kind in ("cardinal", "ordinal"):
            terms.append(Fraction(word.value))
        else:
            count = Fraction(0)
            while terms and (terms[-1] < word.value or terms == [first]):
                count += terms.pop()
            terms.append((count or Fraction(1)) * word.value)
    return sum(terms, Fraction(0))


def _digit_readings(literal: str, text: str, end: int) -> list[Reading]:
    """1,500 may be fifteen hundred or one and a half, and 3:30 p.m. is also 15.30."""
    if len(literal) > _LONGEST_LITERAL:
        return []
    pieces = re.split(r"\D", literal)
    parts = [Fraction(int(piece)) for piece in pieces]
    values = []
    if grouped := _GROUPED.fullmatch(literal):
        values.append(_decimal(re.sub(r"\D", "", grouped[1]), grouped[3] or "0"))
    if len(pieces) <= 2 and " " not in literal:
        values.append(_decimal(*pieces))
    readings = [frozenset({value}) for value in values]
    clock = _CLOCK.match(text, end)
    if len(pieces) > 1 and (not values or clock or ":" in literal or " " in literal):
        readings += [frozenset(parts), frozenset(filter(None, parts))]  # 5:0, and 10:00
    if clock and clock["afternoon"] and values:
        readings.append(frozenset({values[-1] + 12}))
        readings.append(frozenset(filter(None, [parts[0] + 12, *parts[1:]])))
    if len(literal) == 4 and len(pieces) == 1 and _DECADE.match(text, end):
        readings.append(frozenset({parts[0] % 100}))
        readings.append(frozenset({parts[0] % 100, Fraction(parts[0] // 100 + 1)}))  # 20世纪90年代
    return readings


def _decimal(whole: str, decimals: str = "0") -> Fraction:
    return int(whole) + Fraction(int(decimals), 10 ** len(decimals))
