"""The texts that are scored, from a file or from Python, with a name for messages."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.streams import display_name


@dataclass(frozen=True)
class Texts:
    name: str
    items: list[str]
    unit: str = "line"  # what a message calls one item
    lists: Sequence[
        list[str]
    ] = ()  # of a field of records, the texts that each item is joined from

    def at(self, index: int) -> str:
        return f"{self.name}, {self.unit} {index + 1}"


def read_texts(files: Sequence[RecordFile]) -> list[Texts]:
    """Each file's lines or its one field. Fields of the same file are read in one pass."""
    found: dict[tuple[str, str], Texts] = {}
    for file in files:
        name = display_name(file.path)
        if not file.fields:
            if name == "standard input" and sum(f.path == file.path for f in files) > 1:
                raise InputError("only one input can be standard input; give the others as files")
            found[name, ""] = Texts(name, [_composed(text) for (text,) in file.texts()])
        elif (name, file.fields[0]) not in found:
            fields = [field for other in files if other.path == file.path for field in other.fields]
            rows = list(replace(file, fields=fields).lists(unguard=True))
            for column, field in enumerate(fields):
                lists = [list(map(_composed, row[column])) for row in rows]
                texts = ["\n".join(items) for items in lists]
                found[name, field] = Texts(f"{name} ({field})", texts, "record", lists)
    return [found[display_name(file.path), "".join(file.fields)] for file in files]


def as_texts(name: str, values: Any) -> Texts:
    """An argument of a Python call, checked."""
    items = as_list(name, values)
    for number, item in enumerate(items, 1):
        if not isinstance(item, str):
            raise InputError(
                f"{name}, item {number}: expected a string, not {item!r:.40}; "
                'drop missing values from every list, or replace them with ""'
            )
    return Texts(name, list(map(_composed, items)), "item")


def as_reference_columns(references: Any) -> list[Texts]:
    """Each item is a reference, or a list of them. A shorter list leaves blanks."""
    lines = [
        [line] if isinstance(line, str | bytes) or not isinstance(line, Iterable) else line
        for line in as_list("references", references)
    ]
    lines = [as_list("an item of references", line) or [""] for line in lines]
    return [as_texts("references", column) for column in zip_longest(*lines, fillvalue="")]


def _composed(text: str) -> str:
    """So that every metric takes ü as one letter, however it was stored."""
    return unicodedata.normalize("NFC", str(text))


def as_list(name: str, values: Any) -> list[Any]:
    # A data frame iterates over the names of its columns, and a set in no order.
    unordered = isinstance(values, str | bytes | Mapping | Set) or hasattr(values, "columns")
    if unordered or not isinstance(values, Iterable):
        kind = type(values).__name__
        raise InputError(f"{name} must be a list with one item for each summary, not a {kind}")
    return list(values)
