"""Cutting the lines of a CSV or TSV file into rows of cells."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator

from fairseq_mixlingual.files.lines import MAX_LINE_CHARACTERS

# A row, with the number of lines that it takes.
Rows = Iterator[tuple[list[str], int]]

# The csv module ends a row at a lone CR. No decoded text holds a surrogate, so one stands in.
_HIDDEN_CR = "\ud800"
_QUOTED_TEXT = re.compile(r'[^"]*(?:""[^"]*)*')


def csv_rows(lines: Iterable[str], separator: str) -> Rows:
    """Rows as RFC 4180 has them. A quote that is not closed properly raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    hidden = (line.rstrip("\r").replace("\r", _HIDDEN_CR) + "\n" for line in lines)
    reader = csv.reader(hidden, delimiter=separator, strict=True, skipinitialspace=True)
    start = 0
    for cells in reader:
        yield [cell.replace(_HIDDEN_CR, "\r") for cell in cells], reader.line_num - start
        start = reader.line_num


def tsv_rows(lines: Iterable[str], width: int, from_spreadsheet: bool) -> Rows:
    """Rows of a TSV file, where a quote may be a spreadsheet's markup or just part of the text.

    Quotes are markup if they wrap a whole cell and leave the row with `width` cells. A cell that
    spans lines may hold no tab, so a stray quote can never swallow the next row. Unless the
    file is `from_spreadsheet`, quotes that protect nothing are text.
    """
    lines = iter(lines)
    ahead: deque[str] = deque()  # the current line, and those read in search of a closing quote

    def peek() -> Iterator[str]:
        yield from tuple(ahead)
        for line in lines:
            ahead.append(line)
            yield line

    while (line := ahead[0] if ahead else next(peek(), None)) is not None:
        cells, length = line.split("\t"), 1
        if line.startswith('"') or '\t"' in line:
            quoted = _unquote(peek(), from_spreadsheet)
            if quoted and (len(quoted[0]) == width or len(cells) != width):
                cells, length = quoted
        for _ in range(length):
            ahead.popleft()
        yield cells, length


def _unquote(lines: Iterator[str], always: bool) -> tuple[list[str], int] | None:
    """The first row if its quotes are well formed, or else None."""
    cells, length, rest = [], 1, next(lines)
    while True:
        if not rest.startswith('"'):
            cell, tab, rest = rest.partition("\t")
        else:
            parts, size, rest = [], 0, rest[1:]
            while (part := _QUOTED_TEXT.findall(rest)[0]) == rest:  # the cell goes on
                parts.append(part)
                size += len(part) + 1
                following = next(lines, None)
                if following is None or "\t" in part or size > MAX_LINE_CHARACTERS:
                    return None
                rest = following
            junk, tab, rest = rest[len(part) + 1 :].partition("\t")
            if junk or (parts and "\t" in part):
                return None
            length += len(parts)
            cell = "\n".join([*parts, part])
            is_markup = always or any(mark in cell for mark in '"\t\r\n')
            cell = cell.replace('""', '"') if is_markup else f'"{cell}"'
        cells.append(cell)
        if not tab:
            return cells, length
