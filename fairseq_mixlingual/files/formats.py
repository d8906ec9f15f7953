"""Which format a file has, when the user has not said."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from fairseq_mixlingual.files.jsonl import decode

FORMATS = ("text", "jsonl", "csv", "tsv", "parquet")
_SUFFIXES = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:')
# Bare names between separators, one of which is what a corpus would call a column.
_HEADER = re.compile(r'(?:"[\w .-]*"|[\w.-]*)(?:[,;\t](?:"[\w .-]*"|[\w.-]*))+')
_COLUMN = re.compile(
    r"(?i)(?<![^\W_])(?:id|text|article|document|source|target|summary|title|abstract|highlights"
    r"|headline|reference|prediction|hypothesis|gold|ref|hyp)(?![^\W_])"
)


def format_by_name(path: str | Path) -> str | None:
    name = Path(str(path).lower())
    if name.suffix in (".gz", ".bz2", ".xz"):
        name = name.with_suffix("")
    return _SUFFIXES.get(name.suffix)


def format_by_content(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """Text, unless the first line is plainly JSON or a table's header; and the same lines again."""
    head = []
    for line in islice(lines, 50):
        head.append(line)
        if line.strip():
            break
    first = head[-1].strip(" ") if head else ""
    format = "text"
    if first in ("[", "{", "[{"):  # indented JSON, which the reader will explain
        head += islice(lines, 2)
        format = "jsonl" if _JSON_START.match("".join(head)) else "text"
    elif _JSON_START.match(first) or first.startswith('["'):
        with suppress(ValueError, RecursionError):
            decode(first)
            format = "jsonl"
    elif _HEADER.fullmatch(first) and _COLUMN.search(first) and not first.endswith("."):
        format = "tsv" if "\t" in first else "csv"
    return format, chain(head, lines)
