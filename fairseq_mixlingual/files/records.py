"""The texts of a file in any of the supported formats, one record at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.fields import FieldError, items_of, list_names, text_of
from fairseq_mixlingual.files.formats import (
    FORMATS,
    TABLES,
    format_by_content,
    format_by_name,
    suffix_of,
)
from fairseq_mixlingual.files.jsonl import read_jsonl
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.output import is_guarded, unguard_formula
from fairseq_mixlingual.files.parquet import read_parquet
from fairseq_mixlingual.files.spreadsheets import sheet_as_csv
from fairseq_mixlingual.files.streams import display_name
from fairseq_mixlingual.files.tables import Table, header_of

T = TypeVar("T")
Record = dict[str, Any]
Row = tuple[str, ...]

MAX_DEPTH = 200  # of a record that is written out again
_CHOICES = ", ".join(FORMATS[1:])


@dataclass(frozen=True)
class RecordFile:
    """A file, and how to read it. Each method streams it from the start.

    Fields are names, or column numbers from 1 in a table with no header. Without `format`, the
    file's name decides, or else its first lines. `flag` is how the user would name a field.
    """

    path: str | Path
    format: str | None = None
    fields: Sequence[str] = ()
    encoding: str | None = None
    flag: str = "`fields`"

    def __post_init__(self) -> None:
        name = display_name(self.path)
        if self.format not in (None, *FORMATS):
            raise InputError(
                f"{name}: unknown format {self.format!r}; choose from text, {_CHOICES}"
            )
        if self.format == "text" and self.fields:
            raise self._no_fields()

    def texts(self, unguard: bool = False) -> Iterator[Row]:
        """One string for each field, or a 1-tuple for each line of plain text.

        With `unguard`, a CSV's cells lose the apostrophe that keeps them from being formulas.
        """
        return self._texts(*self.open(), unguard)

    def _texts(self, format: str, lines: Iterator[str], unguard: bool) -> Iterator[Row]:
        if format == "text":
            return zip(lines, strict=True)
        if format in TABLES:
            table = self._table(format, lines)
            rows = map(itemgetter(0), table.rows())
            if unguard and (format == "csv" or _has_guards(table, format)):
                return (tuple(map(unguard_formula, row)) for row in rows)
            return rows
        return self._picked(format, lines, self._texts_of)

    def records(self, whole: bool = True) -> tuple[str, Iterator[tuple[Row, Record]]]:
        """The format, and `texts` with every field of each record. A line is the field `text`.

        Without `whole`, a record may be left empty. A table that was written here loses the
        apostrophes that keep its cells from being formulas.
        """
        format, lines = self.open()
        if format == "text":
            return format, (((line,), {"text": line}) for line in lines)
        if format in TABLES:
            return format, _table_records(self._table(format, lines), format)

        def pick(record: Any) -> tuple[Row, Record]:
            return self._texts_of(record), _named(record) if whole else {}

        return format, self._picked(format, lines, pick, whole)

    def lists(self, unguard: bool = False) -> Iterator[list[list[str]]]:
        """For each record, the items of each field. A text that is in no list is one item."""
        return self._with_items(lambda items: items, unguard)

    def paired_items(self) -> Iterator[Row]:
        """A row for each place in the fields' lists, which must be equally long."""
        return (row for rows in self._with_items(self._zipped) for row in rows)

    def open(self) -> tuple[str, Iterator[str]]:
        """The format and the lines, once it is certain that the fields suit the format."""
        format = self.format or format_by_name(self.path)
        if format == "xlsx":
            lines = sheet_as_csv(self.path, self.fields)
        else:
            lines = read_lines(self.path, self.encoding)
        if format is None and suffix_of(self.path) in (".pdf", ".docx"):
            raise InputError(
                f"{self.path} is a document, not a table or lines; get its text with "
                "`mixlingual extract`"
            )
        if format is None:
            format, lines = format_by_content(lines)
        if format == "text" and self.fields:
            raise self._no_fields()
        if format != "text" and not self.fields:
            as_text = "--format text" if self.flag.startswith("-") else "`format: text`"
            raise InputError(
                f"{display_name(self.path)}: this {format} file has {self._contents(format, lines)}"
                f"; name the text's field with {self.flag}"
                + ("" if format == "xlsx" else f", or read whole lines with {as_text}")
            )
        return format, lines

    def _picked(
        self, format: str, lines: Iterator[str], pick: Callable[[Any], T], whole: bool = False
    ) -> Iterator[T]:
        if format == "parquet":
            return read_parquet(self.path, None if whole else self.fields, pick)
        return read_jsonl(self.path, lines, pick)

    def _table(self, format: str, lines: Iterator[str]) -> Table:
        return Table(self.path, lines, format, self.fields, self.encoding)

    def _texts_of(self, record: Any) -> Row:
        texts = tuple([text_of(record, field) for field in self.fields])
        "".join(texts).encode()  # JSON can spell half a character, which no file can hold
        return texts

    def _with_items(
        self, use: Callable[[list[list[str]]], T], unguard: bool = False
    ) -> Iterator[T]:
        def pick(record: Any) -> T:
            self._texts_of(record)
            return use([items_of(record, field) for field in self.fields])

        format, lines = self.open()
        if format in ("jsonl", "parquet"):
            return self._picked(format, lines, pick)
        return (use([[text] for text in row]) for row in self._texts(format, lines, unguard))

    def _zipped(self, items: list[list[str]]) -> list[Row]:
        if len(set(map(len, items))) > 1:
            sizes = (f"{f!r} has {len(each)}" for f, each in zip(self.fields, items, strict=True))
            raise FieldError(f"the lists must pair item by item, but {' and '.join(sizes)}")
        return list(zip(*items, strict=True))

    def _contents(self, format: str, lines: Iterator[str]) -> str:
        if format in TABLES:
            names = header_of(lines, format)
        else:
            try:
                first: Any = next(
                    self._picked(format, lines, lambda record: record, whole=True), {}
                )
            except InputError as error:
                reason = str(error).removeprefix(display_name(self.path)).lstrip(",: ")
                return f"no fields that can be listed ({reason})"
            names = list(first) if isinstance(first, dict) else []
        return f"the fields {list_names(names)}" if names else "no named fields"

    def _no_fields(self) -> InputError:
        return InputError(
            f"{display_name(self.path)}: plain text has no fields; "
            f"leave out {self.flag}, or give its format ({_CHOICES})"
        )


def read_records(
    path: str | Path,
    *,
    format: str | None = None,
    fields: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[Row]:
    """Stream one tuple per item, with one string per field (a 1-tuple for plain text)."""
    return RecordFile(path, format, [str(field) for field in fields], encoding).texts()


def _has_guards(table: Table, format: str) -> bool:
    return format != "xlsx" and is_guarded(table.names)


def _table_records(table: Table, format: str) -> Iterator[tuple[Row, Record]]:
    clean = unguard_formula if _has_guards(table, format) else str
    names = list(map(clean, table.names))
    for row, cells in table.rows():
        yield tuple(map(clean, row)), dict(zip(names, map(clean, cells), strict=False))


def _named(record: Record | list[Any]) -> Record:
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        items = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
        if not (level := [item for item in items if isinstance(item, dict | list)]):
            break
    else:
        raise FieldError(f"nested over the limit of {MAX_DEPTH} levels; remove that field")
    if isinstance(record, dict):
        return record
    return {f"column_{number}": value for number, value in enumerate(record, 1)}
