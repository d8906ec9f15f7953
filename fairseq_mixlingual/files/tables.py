"""CSV and TSV files: finding the header and the separator, and taking the named columns."""

import csv
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, tee
from pathlib import Path

from fairseq_mixlingual.files.fields import FieldError, find_name, is_number, list_names
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.rows import Rows, csv_rows, has_width, is_blank, is_quoted_tsv
from fairseq_mixlingual.files.streams import error_at

_HEAD_LINES = 50
_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|", "xlsx": ","}


@dataclass
class _Layout:
    separator: str
    columns: list[int]
    names: list[str]
    header_line: int = 0  # counted from 1, so 0 means that there is none


class Table:
    """The rows of a file whose `lines` have just been opened. One dialect holds for all of them."""

    def __init__(
        self,
        path: str | Path,
        lines: Iterator[str],
        format: str,
        fields: Sequence[str],
        encoding: str | None,
    ) -> None:
        self._path, self._encoding = path, encoding
        by_number = all(map(is_number, fields))
        self._split_at_cr = False
        head = list(islice(lines, _HEAD_LINES))
        if not by_number and head and "\r" in head[0].rstrip("\r"):
            self._split_at_cr = True  # rows end in CR, and LF is only inside cells
            lines = _split_at_cr(chain(head, lines))
            head = list(islice(lines, _HEAD_LINES))
        if not any(line.strip() for line in head) and len(head) < _HEAD_LINES:
            self._layout, head = _Layout(",", [], []), []
        else:
            find_layout = _by_number if by_number else _by_header
            self._layout = find_layout(path, head, fields, _SEPARATORS[format])
        self._body = chain(head[self._layout.header_line :], lines)
        self._from_spreadsheet = self._layout.header_line > 0 or all(
            line[0] == line[-1] == '"' and '"\t"' in line for line in head if line
        )
        self.names = _distinct(self._layout.names)

    def rows(self) -> Iterator[tuple[tuple[str, ...], list[str]]]:
        """For each row, the cells of the fields, and all of its cells."""
        path, layout, width = self._path, self._layout, len(self.names)
        tabs = layout.separator == "\t"
        line = layout.header_line + 1
        try:
            for cells, length in self._tsv() if tabs else csv_rows(self._body, layout.separator):
                if width == 1 and length > 1 and tabs:
                    problem = "a quoted text over several lines, or several texts; use CSV or text"
                    raise error_at(path, line, problem)
                if is_blank(cells):
                    if width == 1:
                        yield ("",) * len(layout.columns), [""]
                elif has_width(cells, width):
                    yield tuple([cells[column] for column in layout.columns]), cells
                else:
                    raise error_at(path, line, _wrong_width(len(cells), layout))
                line += length
        except csv.Error as error:
            advice = 'close it at the end of its cell, and write a quote inside a cell as ""'
            raise error_at(path, line, f"a quote is left open ({error}); {advice}") from None

    def _tsv(self) -> Rows:
        """Both dialects read alike up to the first cell that opens with a quote."""
        for done, line in enumerate(self._body, self._layout.header_line):
            if line.startswith('"') or '\t"' in line:
                yield from self._tsv_with_quotes(chain([line], self._body), done)
                return
            yield line.split("\t"), 1

    def _tsv_with_quotes(self, rest: Iterator[str], done: int) -> Rows:
        ahead: Iterator[str]
        if str(self._path) != "-" and os.path.isfile(self._path):
            ahead = read_lines(self._path, self._encoding)
            ahead = islice(_split_at_cr(ahead) if self._split_at_cr else ahead, done, None)
        else:  # a pipe can be read only once
            rest, ahead = tee(rest)
        if is_quoted_tsv(ahead, len(self.names), self._from_spreadsheet):
            return csv_rows(rest, "\t")
        return ((line.split("\t"), 1) for line in rest)


def header_of(lines: Iterator[str], format: str) -> list[str]:
    """What is most likely the header, for a message: the first row as wide as most rows are."""
    head = list(islice(_split_at_cr(lines), _HEAD_LINES))
    best: tuple[int, list[str]] = (0, [line.strip('"') for line in head if line.strip()][:1])
    for separator in _SEPARATORS[format]:
        rows = [cells for cells in _sample(head, separator) if len(cells) > 1]
        for width, count in Counter(map(len, rows)).most_common(1):
            if count > best[0]:
                alike = [cells for cells in rows if len(cells) == width]
                best = count, next((cells for cells in alike if cells[-1].strip()), alike[0])
    return best[1]


def _by_header(
    path: str | Path, head: list[str], fields: Sequence[str], separators: str
) -> _Layout:
    """The header is the first line with all of the fields. What is above it is a title."""
    closest = (-1, 0, 1, [""])
    for line, text in enumerate(head, 1):
        for separator in separators:
            names = next(iter(_sample([text], separator)), [])
            try:
                found = [find_name(field, names) for field in fields]
            except FieldError as error:
                raise error_at(path, line, str(error)) from None
            columns = [names.index(name) for name in found if name is not None]
            if len(columns) == len(fields):
                return _Layout(separator, columns, names[: _filled(names)], line)
            if names and (len(columns), len(names) > 1) > closest[:2]:
                closest = (len(columns), len(names) > 1, line, names)

    *_, line, names = closest
    missing = next(field for field in fields if find_name(field, names) is None)
    problem = f"no field {missing!r}, only {list_names(names)}"
    advice = "correct the field names, or give column numbers if the file has no header"
    raise error_at(path, line, f"{problem}; {advice}")


def _by_number(
    path: str | Path, head: list[str], fields: Sequence[str], separators: str
) -> _Layout:
    """With no header, a CSV file's separator is the first that cuts all of its rows alike."""
    columns = [int(field) - 1 for field in fields]
    if min(columns) < 0:
        raise error_at(path, 1, "no column 0; columns are numbered from 1")
    needed = max(columns) + 1
    if separators[0] != "\t":
        for separator in separators:
            widths = {len(cells) for cells in _sample(head, separator)}
            if len(widths) == 1 and max(widths) >= max(needed, 2):
                return _Layout(separator, columns, _numbered(max(widths)))
        rows = _sample(head, separators[0])
    else:
        first = next((index for index, line in enumerate(head) if line.strip()), 0)
        rows = [head[first].split("\t")]
        quoted = _sample(head[first:], "\t")
        if quoted and is_quoted_tsv(_first_row(head[first:]), len(quoted[0]), False):
            rows = quoted
    return _Layout(separators[0], columns, _numbered(max(needed, len(rows[0]) if rows else 0)))


def _first_row(lines: list[str]) -> list[str]:
    return lines[: next(csv_rows(lines, "\t"))[1]]


def _numbered(width: int) -> list[str]:
    return [f"column_{number}" for number in range(1, width + 1)]


def _distinct(names: list[str]) -> list[str]:
    """A repeated name gets its column's number, so that a record can hold both."""
    first = {name: number for number, name in reversed(list(enumerate(names, 1)))}
    return [name if first[name] == n else f"{name}_{n}" for n, name in enumerate(names, 1)]


def _split_at_cr(lines: Iterator[str]) -> Iterator[str]:
    return (part for line in lines for part in line.split("\r"))


def _sample(lines: list[str], separator: str) -> list[list[str]]:
    """The rows that are not blank, as far as the lines can be read."""
    rows = []
    try:
        for cells, _ in csv_rows(lines, separator):
            if "".join(cells).strip():
                rows.append(cells)
    except csv.Error:
        pass
    return rows


def _filled(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return max(index for index, cell in enumerate(cells, 1) if cell.strip())


def _wrong_width(found: int, layout: _Layout) -> str:
    problem = f"expected {len(layout.names)} cells separated by {layout.separator!r}, found {found}"
    if found < len(layout.names):
        return f"{problem}; add the missing field, or quote a text that has a line break"
    return f"{problem}; quote a text that holds the separator"
