"""Which format a file has, when the user has not said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from fairseq_mixlingual.files.jsonl import decode
from fairseq_mixlingual.files.streams import COMPRESSED_SUFFIXES

FORMATS = ("text", "jsonl", "csv", "tsv", "parquet", "xlsx")
TABLES = ("csv", "tsv", "xlsx")
_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "xlsx"),
}
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
# Bare names between separators, one of which is what a corpus would call a column.
_HEADER = re.compile(r'(?:"[\w .-]*"|[\w.-]*)(?:[,;\t](?:"[\w .-]*"|[\w.-]*))+')
_COLUMN = re.compile(
    r"(?i)(?<![^\W_])(?:id|text|article|document|source|target|summary|title|abstract|highlights"
    r"|headline|reference|prediction|hypothesis|gold|ref|hyp)(?![^\W_])"
)


def suffix_of(path: str | Path) -> str:
    """The ending of a file's name, in lower case, and before that of any compression."""
    name = Path(str(path).lower())
    return (name.with_suffix("") if name.suffix in COMPRESSED_SUFFIXES else name).suffix


def format_by_name(path: str | Path) -> str | None:
    return _SUFFIXES.get(suffix_of(path))


def format_by_content(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Text, unless the first line is plainly JSON or a table's header; and the same lines again."""
    head = []
    for line in islice(lines, 50):
        head.append(line)
        if line.strip():
            break
    first = head[-1].strip(" ") if head else ""
    format = "text"
    if first in ("[", "{", "[{"):  # indented JSON
        head += islice(lines, 2)
        format = "jsonl" if _JSON_START.match("".join(head)) else "text"
    elif first.startswith("[") and _JSON_START.match(first):
        format = "jsonl"
    elif _JSON_START.match(first) or first.startswith('["'):
        with suppress(ValueError, RecursionError):
            decode(first)
            format = "jsonl"
    elif _HEADER.fullmatch(first) and _COLUMN.search(first) and not first.endswith("."):
        format = "tsv" if "\t" in first else "csv"
    return format, chain(head, lines)
