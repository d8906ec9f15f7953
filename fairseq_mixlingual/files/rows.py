"""Cutting the lines of a CSV or TSV file into rows of cells."""

import csv
import re
from collections.abc import Iterable, Iterator

from fairseq_mixlingual.files.lines import MAX_LINE_CHARACTERS

# A row, with the number of lines that it takes.
Rows = Iterator[tuple[list[str], int]]

# The csv module ends a row at a lone CR. No decoded text holds a surrogate, so one stands in.
_HIDDEN_CR = "\ud800"
# A quoted cell that holds a quote, a tab or a line break.
_NEEDED_QUOTES = re.compile(r'(?:^|\t)"[^"\t\r]*(?:""|[\t\r]|$)')


def csv_rows(lines: Iterable[str], separator: str) -> Rows:
    """Rows as RFC 4180 has them. A quote that is not closed properly raises `csv.Error`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    hidden = (line.rstrip("\r").replace("\r", _HIDDEN_CR) + "\n" for line in lines)
    reader = csv.reader(
        hidden, delimiter=separator, strict=True, skipinitialspace=separator != "\t"
    )
    start = 0
    for cells in reader:
        yield [cell.replace(_HIDDEN_CR, "\r") for cell in cells], reader.line_num - start
        start = reader.line_num


def is_quoted_tsv(lines: Iterable[str], width: int, from_spreadsheet: bool) -> bool:
    """Whether the quotes of a TSV file are CSV's markup, rather than part of the text.

    They are if every row that has some is well formed, with `width` cells. A cell that spans
    lines may hold no tab, so two stray quotes can never merge rows. Unless the file is
    `from_spreadsheet`, some cell must also need its quotes.
    """
    needed, line = from_spreadsheet, ""

    def watched() -> Iterator[str]:
        nonlocal needed, line
        for line in lines:
            needed = needed or _NEEDED_QUOTES.search(line) is not None
            yield line

    try:
        for cells, length in csv_rows(watched(), "\t"):
            if '"' not in line:  # both dialects read it alike
                continue
            if not has_width(cells, width):
                return False
            could_be_rows = len(cells) > max(width, length * (width - 1))
            if length > 1 and (could_be_rows or any("\t" in c and "\n" in c for c in cells)):
                return False
    except csv.Error:
        return False
    return needed


def has_width(cells: list[str], width: int) -> bool:
    """Spare empty cells at the end do no harm."""
    return len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip())


def is_blank(cells: list[str]) -> bool:
    """Whether the row is a blank line. A row of empty cells is an item like any other."""
    return len(cells) <= 1 and not "".join(cells).strip()
