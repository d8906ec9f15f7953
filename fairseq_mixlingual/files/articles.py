"""Articles that wait for their summaries, and are then written out with them."""

import pickle
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.fields import fold_name
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.output import PROBLEMS_SUFFIX, TABLES, RecordWriter, to_cells
from fairseq_mixlingual.files.records import Record, RecordFile
from fairseq_mixlingual.files.streams import display_name

CHUNK_CHARACTERS = 1 << 23
_UNITS = {"text": "line", "jsonl": "record"}  # otherwise, rows


class _Spool:
    """A list that is filled once and then read in order. A long one waits on the disk."""

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(1 << 24)  # noqa: SIM115
        self.length = 0

    def append(self, item: Any) -> None:
        pickle.dump(item, self.file)
        self.length += 1

    def __iter__(self) -> Iterator[Any]:
        place = 0
        for _ in range(self.length):
            self.file.seek(place)
            item = pickle.load(self.file)
            place = self.file.tell()
            yield item


class _Origin(NamedTuple):
    first: int  # the index of the file's first article
    name: str
    unit: str | None  # None if the whole file is one article


class Articles:
    """Add the files, go through the texts, and `write` their summaries in the same order.

    In any format but lines, a record gains the summary as `field`, its problems, and any of the
    `extra_fields`.
    """

    def __init__(
        self, output: IO[bytes], format: str, field: str, extra_fields: Sequence[str] = ()
    ) -> None:
        self._writer, self._format, self.field = RecordWriter(output, format), format, field
        self._problems_field = field + PROBLEMS_SUFFIX
        self._extra_fields = [self._problems_field, *extra_fields]
        if field in self._extra_fields:
            raise InputError(f"the output has {field!r} already; choose another --output-field")
        self._texts, self._records = _Spool(), _Spool()
        self._unwritten = iter(self._records)
        self._origins: list[_Origin] = []
        self._columns: dict[str, None] = {}  # of every record, in order
        self._spellings: dict[str, str] = {}  # each folded name, as it was first spelled
        self._written = 0

    def __enter__(self) -> "Articles":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._texts.file.close()
        self._records.file.close()
        if error is None:
            if self._written != len(self):
                raise RuntimeError(f"{self._written} summaries for {len(self)} articles")
            self._writer.finish([*self._columns, self.field, self._problems_field])

    def __len__(self) -> int:
        return self._texts.length

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def chunks(self, size: int) -> Iterator[list[str]]:
        """Up to `size` texts at a time, and fewer if they are whole books."""
        chunk: list[str] = []
        characters = 0
        for text in self:
            chunk.append(text)
            characters += len(text)
            if len(chunk) == size or characters > CHUNK_CHARACTERS:
                yield chunk
                chunk, characters = [], 0
        if chunk:
            yield chunk

    def where(self, index: int) -> str:
        """An article's file, and its line or row there, for a message."""
        first, name, unit = self._origins[
            bisect_right(self._origins, index, key=lambda origin: origin.first) - 1
        ]
        return f"{name}, {unit} {index - first + 1}" if unit else name

    def add_records(self, file: RecordFile) -> None:
        format, records = file.records(whole=self._format != "lines")
        self._origins.append(_Origin(len(self), display_name(file.path), _UNITS.get(format, "row")))
        for (text,), record in records:
            self._add(file, text, record)

    def add_whole_file(self, file: RecordFile) -> None:
        text = "\n".join(read_lines(file.path, file.encoding))
        name = str(file.path).encode(errors="replace").decode()
        self._origins.append(_Origin(len(self), display_name(file.path), None))
        self._add(file, text, {"file": name, "text": text})

    def write(self, summary: str, problems: Sequence[Record] = (), **extras: Any) -> None:
        """Write the next article's summary. Every call gives the same `extras`."""
        self._written += 1
        if self._format == "lines":
            self._writer.write_line(summary)
            return
        record = next(self._unwritten)
        added = {self.field: summary, self._problems_field: list(problems), **extras}
        if self._format in TABLES:
            record = {name: record.get(name, "") for name in self._columns}
            added = dict(to_cells(added))
        self._writer.write_record(record | added)

    def _add(self, file: RecordFile, text: str, record: Record) -> None:
        self._texts.append(text)
        if self._format == "lines":
            return
        if self._format in TABLES:
            record = self._as_row(file, record)
        for name in record:
            if name not in self._columns:
                self._check_free(file, name)
                self._columns[name] = None
                self._spellings.setdefault(fold_name(name), name)
        self._records.append(record)

    def _as_row(self, file: RecordFile, record: Record) -> Record:
        """`ID` in one file and `id` in another are one column, unless a record has both."""
        cells = list(to_cells(record))
        if len(dict(cells)) < len(cells):
            raise InputError(
                f"{display_name(file.path)}: two fields would share a column of the table; "
                "use --output-format jsonl"
            )
        taken, row = {name for name, _ in cells}, {}
        for name, cell in cells:
            known = name if name in self._columns else self._spellings.get(fold_name(name), name)
            row[name if known in taken else known] = cell
            taken.add(known)
        return row

    def _check_free(self, file: RecordFile, name: str) -> None:
        where = f"{display_name(file.path)} has a field {name!r} already"
        if fold_name(name) == fold_name(self.field):
            raise InputError(f"{where}; name another for the summary with --output-field")
        if name in self._extra_fields:
            raise InputError(f"{where}, which the output would replace; rename it")
