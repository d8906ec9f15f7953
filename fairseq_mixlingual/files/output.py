"""Records out, as JSON or as a table that is safe to open in a spreadsheet."""

import base64
import csv
import io
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.formats import TABLES, suffix_of
from fairseq_mixlingual.files.jsonl import Number
from fairseq_mixlingual.files.spreadsheets import SheetWriter

OUTPUT_FORMATS = ("lines", "jsonl", "json", "csv", "tsv", "xlsx", "html")
PROBLEMS_SUFFIX, EVIDENCE_SUFFIX = "_problems", "_evidence"  # after the summary's field
EXTRACTED_FIELDS = ("file", "text", "lang")

_LINE_BREAK = re.compile(r"\s*[\n\r]\s*")
# Leading apostrophes are part of the pattern, so that the guard can always be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


class RecordWriter:
    """Writes lines or records in one of `OUTPUT_FORMATS`. A table's first row gives its header."""

    def __init__(self, output: IO[bytes], format: str) -> None:
        self._output, self._format, self._is_empty = output, format, True
        self.has_header = True
        self._is_piped = output is getattr(sys.stdout, "buffer", None)
        self._sheet = SheetWriter(output) if format == "xlsx" else None

    def write_page(self, html: str) -> None:
        self._put(html)

    def write_line(self, text: str) -> None:
        self._put(_LINE_BREAK.sub(" ", text) + "\n")

    def write_record(self, record: dict[str, Any]) -> None:
        if self._format in TABLES:
            if self._is_empty and self.has_header:
                self._put_row(record.keys())
            self._put_row(record.values())
        elif self._format == "json":
            self._put(("[\n" if self._is_empty else ",\n") + to_json(record))
        else:
            self._put(to_json(record) + "\n")
        self._is_empty = False

    def finish(self, header: Iterable[str]) -> None:
        """`header` is for a table without rows."""
        if self._format == "json":
            self._put("[]\n" if self._is_empty else "\n]\n")
        elif self._format in TABLES and self._is_empty and self.has_header:
            self._put_row(header)
        if self._sheet:
            self._sheet.close()

    def _put_row(self, cells: Iterable[str]) -> None:
        if self._sheet:
            self._sheet.write_row(cells)
            return
        line = io.StringIO()
        safe = (guard_formula(cell.replace("\0", "\ufffd")) for cell in cells)
        csv.writer(line, delimiter="," if self._format == "csv" else "\t").writerow(safe)
        self._put(line.getvalue())

    def _put(self, text: str) -> None:
        # Half of a character, which JSON input may have in another field, stays an escape.
        self._output.write(text.encode(errors="backslashreplace"))
        if self._is_piped:  # so that a reader gets each summary as soon as it is done
            self._output.flush()


def output_format_of(path: str | Path) -> str:
    """The format that a file's name asks for. Standard output and unknown endings get lines."""
    ending = suffix_of(path).removeprefix(".")
    ending = {"ndjson": "jsonl", "htm": "html"}.get(ending, ending)
    if ending in ("parquet", "xls", "xlsm", "ods", "pdf", "docx"):
        raise InputError(f"{path}: .{ending} cannot be written; name a .jsonl, .csv or .xlsx file")
    return ending if ending in OUTPUT_FORMATS else "lines"


def is_guarded(columns: Iterable[str]) -> bool:
    """Whether a table with this header was written here, and so has guards in its cells."""
    names = set(columns)
    added = (name + suffix for name in names for suffix in (PROBLEMS_SUFFIX, EVIDENCE_SUFFIX))
    return not names.isdisjoint(added) or names == set(EXTRACTED_FIELDS)


def guard_formula(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would otherwise run it."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guard_formula(cell[1:]) == cell else cell


def to_json(value: Any) -> str:
    """One line of strict JSON, in which numbers are spelled as they were read."""
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, dict):
        items = (f"{to_json(str(key))}: {to_json(item)}" for key, item in value.items())
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(to_json, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    text = json.dumps(value, ensure_ascii=False, default=_as_text)
    # Some readers end a line at these.
    return re.sub("[\x85\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", text)


def to_cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each column's name and text, such that a field is found and read as it was in the record."""
    for key, value in record.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict) and value:
            yield from to_cells(value, f"{name}.")
        elif isinstance(value, list) and all(type(item) is str for item in value):
            yield name, "\n".join(value)
        elif isinstance(value, dict | list | bool):
            yield name, to_json(value)
        else:
            yield name, "" if value is None or value != value else _as_text(value)


def _as_text(value: Any) -> str:
    """Parquet also has bytes, dates and decimals."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, timedelta):
        return f"PT{value.total_seconds():f}".rstrip("0").rstrip(".") + "S"
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
