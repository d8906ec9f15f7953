"""The lines of a PDF's page, with their boxes, in the order in which they are read."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from statistics import median
from typing import Any, NamedTuple

WIDE_GAP = 0.9  # of a line's height; no space between words is so wide, but a gutter is
LEAST_COLUMN_LINES, LEAST_COLUMN_CHARACTERS = 3, 18
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")  # pdfium marks a hyphen at a line's end so


class Line(NamedTuple):
    text: str
    left: float
    right: float
    top: float  # from the top of the page
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Line") -> bool:
        return abs(self.middle - other.middle) < 0.6 * max(self.height, other.height)


def lines_of(page: Any, text_page: Any) -> list[Line]:
    fragments = list(_joined(_words(text_page, page.get_cropbox()[3]), WIDE_GAP))
    return [line for column in _columns(fragments) for line in _joined(column, float("inf"))]


def _words(text_page: Any, page_top: float) -> Iterator[Line]:
    count = text_page.count_chars()
    text = text_page.get_text_range()
    if len(text) != count:  # it has left some out, so its offsets are not those of the boxes
        from pypdfium2.raw import FPDFText_GetUnicode

        codes = (FPDFText_GetUnicode(text_page, index) for index in range(count))
        text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    for word in _WORD.finditer(text):
        spelled, (start, end) = re.sub("[\x02\ufffe\xad]$", "-", word[0]), word.span()
        is_reversible = _is_right_to_left(spelled)
        places = range(start, end) if is_reversible else {start, (start + end) // 2, end - 1}
        boxes = [text_page.get_charbox(place, loose=True) for place in places]
        if is_reversible:  # pdfium gives some such words backwards
            spelled = _from_the_right(list(zip(spelled, (b[0] + b[2] for b in boxes), strict=True)))
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        yield Line(spelled, min(lefts), max(rights), page_top - max(tops), page_top - min(bottoms))


def _from_the_right(parts: list[tuple[str, float]], gap: str = "") -> str:
    """Letters or words by their places. Numbers and Latin words among them run from the left."""
    ordered = (text for text, _ in sorted(parts, key=lambda part: -part[1]))
    runs = groupby(ordered, key=lambda text: text[0].isalnum() and not _is_right_to_left(text))
    return gap.join(gap.join(reversed(list(run)) if is_latin else run) for is_latin, run in runs)


def _joined(parts: Iterable[Line], widest_gap: float) -> Iterator[Line]:
    """Each run of parts that stand side by side, as one line."""
    run: list[Line] = []
    for part in parts:
        if run:
            gap = max(part.left - run[-1].right, run[-1].left - part.right)
            if not part.is_level_with(run[-1]) or gap > widest_gap * max(part.height, 1):
                yield _as_line(run)
                run = []
        run.append(part)
    if run:
        yield _as_line(run)


def _as_line(parts: list[Line]) -> Line:
    longest = max(parts, key=lambda part: len(part.text))
    left, right = min(part.left for part in parts), max(part.right for part in parts)
    text = " ".join(part.text for part in parts)
    if 2 * sum(_is_right_to_left(part.text) for part in parts) > len(parts):
        text = _from_the_right([(part.text, part.left) for part in parts], " ")
    return Line(text, left, right, longest.top, longest.bottom)


def _columns(fragments: list[Line], depth: int = 2) -> Iterator[list[Line]]:
    """A line across the gutter, such as a title, ends the columns above it.

    Without a gutter, the file's own order holds, which also suits tables and turned pages.
    """
    gutter = _gutter(fragments) if depth else None
    if gutter is None:
        yield fragments
        return
    is_right_to_left = 2 * sum(_is_right_to_left(each.text) for each in fragments) > len(fragments)
    sides: tuple[list[Line], list[Line]] = ([], [])
    for row in [*_rows(fragments, is_right_to_left), []]:
        if not row or any(each.left < gutter < each.right for each in row):
            for side in sides:
                yield from _columns(side, depth - 1)
            sides = ([], [])
            yield row
        else:
            for each in row:
                sides[(each.left >= gutter) != is_right_to_left].append(each)


def _rows(fragments: list[Line], is_right_to_left: bool) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for each in sorted(fragments, key=lambda each: each.middle):
        if not rows or abs(each.middle - rows[-1][0].middle) > 0.45 * max(each.height, 1):
            rows.append([])
        rows[-1].append(each)
    return [sorted(row, key=lambda each: each.left, reverse=is_right_to_left) for row in rows]


def _gutter(fragments: list[Line]) -> float | None:
    """A place that has lines of prose on both sides, at the same heights, and few across it."""
    prose = [each for each in fragments if len(each.text.encode()) >= LEAST_COLUMN_CHARACTERS]
    best, most = None, 0.0
    for edge in sorted({int(each.left) for each in prose})[:200]:
        place = edge - 2.0
        before = [each for each in prose if each.right <= place]
        after = [each for each in prose if each.left >= place]
        if min(len(before), len(after)) < LEAST_COLUMN_LINES:
            continue
        top = max(min(each.top for each in side) for side in (before, after))
        bottom = min(max(each.bottom for each in side) for side in (before, after))
        margin = max(each.right for each in before)
        aligned = max(
            sum(each.left < edge + 2 for each in after),
            sum(each.right > margin - 2 for each in before),
        )
        across = sum(each.left < place < each.right for each in prose if top < each.middle < bottom)
        widths = sorted(median(each.right - each.left for each in side) for side in (before, after))
        merit = min(len(before), len(after)) - 2 * across
        if top < bottom and aligned > 1 and widths[0] > 0.4 * widths[1] and merit > most:
            best, most = place, merit
    return best if most >= LEAST_COLUMN_LINES - 1 else None


def _is_right_to_left(text: str) -> bool:
    letter = next(filter(str.isalpha, text), "a")
    return unicodedata.bidirectional(letter) in ("R", "AL")
