"""Articles that wait for their summaries, and are then written out with them."""

import pickle
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.documents.document import Document
from fairseq_mixlingual.files.fields import fold_name
from fairseq_mixlingual.files.formats import TABLES
from fairseq_mixlingual.files.output import RecordWriter, to_cells
from fairseq_mixlingual.files.records import Record, RecordFile, Row
from fairseq_mixlingual.files.shards import Shard
from fairseq_mixlingual.files.spreadsheets import MAX_ROWS
from fairseq_mixlingual.files.streams import display_name

CHUNK_CHARACTERS = 1 << 23
_UNITS = {"text": "line", "jsonl": "record"}  # otherwise, rows


class _Spool:
    """A list that is filled once and then read in order. A long one waits on the disk."""

    def __init__(self) -> None:
        self.file = SpooledTemporaryFile(1 << 24)  # noqa: SIM115
        self.length = 0
        self._start = 0

    def keep(self, places: range) -> None:
        self.file.seek(0)
        for _ in range(places.start if self.length else 0):
            pickle.load(self.file)
        self._start, self.length = self.file.tell(), min(len(places), self.length)

    def append(self, item: Any) -> None:
        pickle.dump(item, self.file)
        self.length += 1

    def __iter__(self) -> Iterator[Any]:
        place = self._start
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
    """Add the files, go through the texts, and `write` what each record gains, in the same order.

    `fields` are all that a record may gain. The first names the others, and is what lines hold.
    With `replaces`, the input may have them already.
    """

    def __init__(
        self, output: IO[bytes], format: str, fields: Sequence[str], replaces: bool = False
    ) -> None:
        self.writer, self.format, self.fields = RecordWriter(output, format), format, fields
        if fields[0] in fields[1:]:
            raise InputError(f"the output has {fields[0]!r} already; choose another --output-field")
        self._replaces, self._has_records = replaces, format not in ("lines", "html")
        self._documents, self._records = _Spool(), _Spool()
        self._unwritten = iter(self._records)
        self._origins: list[_Origin] = []
        self._columns: dict[str, None] = {}  # of every record, in order
        self._spellings: dict[str, str] = {}  # each folded name, as it was first spelled
        self._written = 0
        self._skipped = 0  # before its shard

    def __enter__(self) -> "Articles":
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._documents.file.close()
        self._records.file.close()
        if error is None:
            if self._written != len(self):
                raise RuntimeError(f"{self._written} summaries for {len(self)} articles")
            self.writer.finish(dict.fromkeys([*self._columns, *self.fields[:2]]))

    def __len__(self) -> int:
        return self._documents.length

    def __iter__(self) -> Iterator[str]:
        return (document.text for document in self.documents())

    def keep(self, shard: Shard) -> None:
        """Only that part of all that were added. A table still gets the columns of them all."""
        places = shard.of(len(self))
        self._documents.keep(places)
        self._records.keep(places)
        self._skipped = places.start

    def documents(self) -> Iterator[Document]:
        return (document for document, _ in self._documents)

    def second_texts(self) -> Iterator[str]:
        """Those of each record's second field."""
        return (text for _, (text,) in self._documents)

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
        index += self._skipped
        first, name, unit = self._origins[
            bisect_right(self._origins, index, key=lambda origin: origin.first) - 1
        ]
        return f"{name}, {unit} {index - first + 1}" if unit else name

    def add_records(self, file: RecordFile) -> None:
        self._add_records(file, *file.records(whole=self._has_records))

    def add_table_of_a_folder(self, file: RecordFile) -> None:
        """One that cannot be read costs only itself, as a document does."""
        try:
            format, records = file.records(whole=self._has_records)
            rows = [(texts, {"file": _name(file)} | record) for texts, record in records]
        except (InputError, OSError) as error:
            problem = str(error).removeprefix(str(file.path)).lstrip(",: ")
            self.add_document(file, Document("", Path(file.path).name, problem=problem))
        else:
            self._add_records(file, format, rows)

    def add_document(self, file: RecordFile, document: Document) -> None:
        self._origins.append(_Origin(len(self), display_name(file.path), None))
        self._add(file, document, {"file": _name(file), "text": document.text})

    def write(self, added: Record) -> None:
        """Write the next article's record. Every call gives the same fields."""
        self._written += 1
        if self.format == "lines":
            self.writer.write_line(added[self.fields[0]])
        if not self._has_records:
            return
        record = next(self._unwritten)
        if self.format in TABLES:
            record = {name: record.get(name, "") for name in self._columns}
            added = dict(to_cells(added))
        self.writer.write_record(record | added)

    def _add_records(
        self, file: RecordFile, format: str, records: Iterable[tuple[Row, Record]]
    ) -> None:
        self._origins.append(_Origin(len(self), display_name(file.path), _UNITS.get(format, "row")))
        for (text, *others), record in records:
            self._add(file, Document(text), record, others)

    def _add(
        self, file: RecordFile, document: Document, record: Record, others: Sequence[str] = ()
    ) -> None:
        self._documents.append((document, others))
        if self.format == "xlsx" and len(self) >= MAX_ROWS:
            raise InputError(f"a spreadsheet holds only {MAX_ROWS:,} rows; write .csv or .jsonl")
        if not self._has_records:
            return
        if self.format in TABLES:
            record = self._as_row(file, record)
        for name in record:
            if name not in self._columns:
                if not self._replaces:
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
        if fold_name(name) == fold_name(self.fields[0]):
            raise InputError(f"{where}; name another for the summary with --output-field")
        if name in self.fields:
            raise InputError(f"{where}, which the output would replace; rename it")


def _name(file: RecordFile) -> str:
    return str(file.path).encode(errors="replace").decode()
