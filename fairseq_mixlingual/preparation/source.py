"""The files of one split: finding them, pairing them, and reading them as rows of text."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path

from fairseq_mixlingual.databin.integrity import checksum
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.records import RecordFile

Row = tuple[str, ...]  # one text for each side
Files = tuple[Path, ...]  # one file that holds every side, or a file for each side

WILDCARD = re.compile(r"(\*\*/|\*+|\?|\[[^/]+?\])")
LIST_SAMPLE = 100  # records
BATCH_SIZE = 100_000  # characters: worth sending to another process, yet fits a core's cache


@dataclass(frozen=True)
class Source:
    files: tuple[Files, ...]
    fields: tuple[str, ...] = ()
    format: str | None = None
    encoding: str | None = None
    lists: str | None = None  # "join" or "split"; unless it is given, lists are joined

    def __post_init__(self) -> None:
        self._file(self.files[0][0]).open()  # so that a missing field stops us before any work

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the files' contents and the way they are read, not with names or dates."""
        contents = [[checksum(path) for path in files] for files in self.files]
        split = [self.lists] if self.lists == "split" else []
        described = json.dumps([contents, self.fields, self.format, self.encoding, *split])
        return hashlib.sha256(described.encode()).hexdigest()[:32]

    def batches(self) -> Iterator[tuple[Files, list[Row]]]:
        """Every row in order, a batch at a time, with the files that it came from."""
        for number, files in enumerate(self.files):
            rows = self._rows(files)
            one_sided = max(len(files), len(self.fields)) == 1
            batch: list[Row] = [("",)] if number and one_sided else []  # a file ends a document
            size = 0
            while few := list(islice(rows, 32)):
                batch += few
                size += sum(map(len, chain.from_iterable(few))) + 16 * len(few)
                if size >= BATCH_SIZE:
                    yield files, batch
                    batch, size = [], 0
            if batch:
                yield files, batch

    def merged_pairs(self) -> tuple[int, int] | None:
        """How many records and pairs the first file starts with, if its lists seem to be pairs."""
        if self.lists or len(self.fields) != 2:
            return None
        sample = islice(self._file(self.files[0][0]).lists(), LIST_SAMPLE)
        sizes = [(len(sources), len(targets)) for sources, targets in sample]
        if any(a != b for a, b in sizes) or all(a <= 1 for a, _ in sizes):
            return None
        return len(sizes), sum(a for a, _ in sizes)

    def _rows(self, files: Files) -> Iterator[Row]:
        return _trimmed(files, self._read(files))

    def _read(self, files: Files) -> Iterator[Row]:
        if self.lists == "split":
            return self._file(files[0]).paired_items()
        readers = [self._file(path).texts() for path in files]
        return readers[0] if len(files) == 1 else _paired(files, *readers)

    def _file(self, path: Path) -> RecordFile:
        return RecordFile(path, self.format, self.fields, self.encoding)


def _trimmed(files: Files, rows: Iterator[Row]) -> Iterator[Row]:
    """Without the blank rows at the end."""
    blanks, empty = 0, True
    for row in rows:
        if not (row[0].strip() or row[-1].strip()):
            blanks += 1
            continue
        if blanks:
            yield from repeat(("",) * len(row), blanks)
        blanks, empty = 0, False
        yield row
    if empty:
        raise InputError(f"{files[0]} holds no text; fill it, or leave it out")


def _paired(files: Files, sources: Iterator[Row], targets: Iterator[Row]) -> Iterator[Row]:
    """Line by line. Blank lines past the end of the other file are no part of the text."""
    pairs = zip_longest(sources, targets, fillvalue=())
    for number, (source, target) in enumerate(pairs):
        if source and target:
            yield source + target
            continue
        rest = enumerate(chain([(source, target)], pairs), number + 1)
        length = max((line for line, (a, b) in rest if (a + b)[0].strip()), default=None)
        if length:
            longer, shorter = files if source else reversed(files)
            raise InputError(
                f"{shorter} has {number:,} lines but {longer} has {length:,}; "
                "they must pair line by line"
            )


def find_files(base: Path, patterns: list[str], paired: bool) -> tuple[Files, ...]:
    """Expand globs. Paired files go together where their wildcards matched the same text."""
    if not paired:
        found = (path for pattern in patterns for path in _expand(base, pattern).values())
        return tuple((path,) for path in dict.fromkeys(found))
    if len(patterns) != 2:
        raise InputError("name two files, as [SOURCE, TARGET], or name the two `fields` of a table")
    sources, targets = (_expand(base, pattern) for pattern in patterns)
    if len(sources) == len(targets) == 1:
        targets = dict(zip(sources, targets.values(), strict=True))
    for mine, theirs, pattern in ((sources, targets, patterns[1]), (targets, sources, patterns[0])):
        for wild, path in mine.items():
            if wild not in theirs:
                raise InputError(
                    f"{path} has no partner among {pattern}; "
                    "the wildcards must stand for the same text on both sides"
                )
            if path == theirs[wild]:
                raise InputError(f"{path} is on both sides; name two files, or set `fields`")
    return tuple((sources[wild], targets[wild]) for wild in sources)


def _expand(base: Path, pattern: str) -> dict[str, Path]:
    """The matching files in sorted order, each under what the wildcards stood for."""
    pattern = os.path.expanduser(pattern)
    if (base / pattern).is_file():
        return {"": (base / pattern).absolute()}
    names = glob.glob(pattern, root_dir=base, recursive=True)
    literals = WILDCARD.split(pattern)[::2]
    shape = re.compile("(.*)".join(map(re.escape, literals)), re.DOTALL)
    found = {}
    for name in sorted(names):
        if not (base / name).is_dir():
            if not (base / name).is_file():
                raise InputError(f"{base / name} is a pipe or a broken link; name a regular file")
            match = shape.fullmatch(name)
            found["\0".join(match.groups()) if match else name] = (base / name).absolute()
    if not found:
        raise InputError(f"no file matches {base / pattern}; paths are relative to the manifest")
    return found
