"""Lines that a page or a screen has broken, joined again."""

from collections import Counter
from collections.abc import Iterable

import regex

_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"'\d]{0,3}$")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\u3000-\u303f\uff00-\uffef]")
_WORD = regex.compile(r"\pL+(?:-\pL+)?")
_BROKEN_END, _START = regex.compile(r"(?r)(\pL+)-$"), regex.compile(r"\pL+")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw"}  # as in "pre- and post-war"


def ends_a_sentence(text: str) -> bool:
    """A footnote's number may follow the stop."""
    return bool(_STOP.search(text[-8:]))


def gap_between(line: str, following: str) -> str:
    return "" if _UNSPACED.match(line[-1:]) and _UNSPACED.match(following) else " "


class Rejoiner:
    """The document's other words tell whether a hyphen at a line's end belongs to its word."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._counts = Counter[str]()
        was_broken = False
        for line in lines:
            is_broken, words = line.endswith("-"), _WORD.findall(line.lower())
            self._counts.update(words[was_broken : len(words) - is_broken])
            was_broken = is_broken

    def __call__(self, line: str, following: str) -> str:
        """The line as it stands before the following one."""
        end, start = _BROKEN_END.search(line), _START.match(following)
        if not end or not start or start[0] in _CONJUNCTIONS:
            return line + gap_between(line, following)
        first, second, counts = end[1].lower(), start[0].lower(), self._counts
        if counts[first + second] or counts[f"{first}-{second}"]:
            has_hyphen = counts[f"{first}-{second}"] > counts[first + second]
        else:
            are_words = all(len(each) > 3 and counts[each] for each in (first, second))
            has_hyphen = are_words or (start[0].istitle() and not end[1].isupper())
        return line if has_hyphen else line[:-1]
