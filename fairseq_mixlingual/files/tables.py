"""CSV and TSV files: finding the header and the separator, and taking the named columns."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from fairseq_mixlingual.files.fields import FieldError, find_name, is_number, list_names
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.rows import csv_rows, tsv_rows
from fairseq_mixlingual.files.streams import error_at

_HEAD_LINES = 50
_SEPARATORS = {"csv": ",;\t|", "tsv": "\t,;|"}


@dataclass
class _Layout:
    separator: str
    columns: list[int]
    width: int
    header_line: int = 0  # counted from 1, so 0 means that there is none


def read_table(
    path: str | Path, format: str, fields: Sequence[str], encoding: str | None
) -> Iterator[tuple[str, ...]]:
    lines = read_lines(path, encoding)
    head = list(islice(lines, _HEAD_LINES))
    if not any(line.strip() for line in head) and len(head) < _HEAD_LINES:
        return
    find_layout = _by_number if all(map(is_number, fields)) else _by_header
    layout = find_layout(path, head, fields, _SEPARATORS[format])

    body = chain(head[layout.header_line :], lines)
    width = layout.width
    if layout.separator == "\t":
        all_quoted = all(line[0] == line[-1] == '"' and '"\t"' in line for line in head if line)
        rows = tsv_rows(body, width, from_spreadsheet=layout.header_line > 0 or all_quoted)
    else:
        rows = csv_rows(body, layout.separator)
    line = layout.header_line + 1
    try:
        for cells, length in rows:
            if width == 1 and length > 1 and layout.separator == "\t":
                problem = "a quoted text over several lines, or several texts; use CSV or text"
                raise error_at(path, line, problem)
            if len(cells) <= 1 and not "".join(cells).strip():  # a blank line
                if width == 1:
                    yield ("",) * len(fields)
            elif len(cells) < width or "".join(cells[width:]).strip():
                raise error_at(path, line, _wrong_width(len(cells), layout))
            else:
                yield tuple([cells[column] for column in layout.columns])
            line += length
    except csv.Error as error:
        cure = 'close it at the end of its cell, and write a quote inside a cell as ""'
        raise error_at(path, line, f"a quote is left open ({error}); {cure}") from None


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
                return _Layout(separator, columns, _filled(names), line)
            if names and (len(columns), len(names) > 1) > closest[:2]:
                closest = (len(columns), len(names) > 1, line, names)

    *_, line, names = closest
    missing = next(field for field in fields if find_name(field, names) is None)
    problem = f"no field {missing!r}, only {list_names(names)}"
    cure = "correct the field names, or give column numbers if the file has no header"
    raise error_at(path, line, f"{problem}; {cure}")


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
                return _Layout(separator, columns, max(widths))
        rows = _sample(head, separators[0])
    else:
        rows = [cells for cells, _ in tsv_rows(head, 0, False) if "".join(cells).strip()]
    return _Layout(separators[0], columns, max(needed, len(rows[0]) if rows else 0))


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
    problem = f"expected {layout.width} cells separated by {layout.separator!r}, found {found}"
    if found < layout.width:
        return f"{problem}; add the missing field, or quote a text that has a line break"
    return f"{problem}; quote a text that holds the separator"
