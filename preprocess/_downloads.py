"""Finding the files of an unpacked download, and reading those that pair line by line."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from _common import report

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.source import Source


class Download:
    """The files under some folders, at any depth, so it does not matter how they were unpacked."""

    def __init__(self, *folders: Path) -> None:
        self.where = " or ".join(map(str, folders))
        self.files: list[Path] = []
        for folder in folders:
            if not folder.is_dir():
                raise InputError(f"{folder} is not a folder; name the unpacked download")
            for parent, _, names in sorted(os.walk(folder, followlinks=True)):
                self.files += [Path(parent, name) for name in sorted(names)]
        self.files = list(dict.fromkeys(self.files))

    def find(self, name: str) -> Path | None:
        """The file of this name in any letter case, or else its compressed form."""
        for suffix in ("", ".gz", ".bz2", ".xz"):
            found = [path for path in self.files if path.name.lower() == name.lower() + suffix]
            if len(found) > 1:
                raise InputError(f"both {found[0]} and {found[1]} exist; name one's folder")
            if found:
                return found[0]
        return None

    def require(self, name: str) -> Path:
        if path := self.find(name):
            return path
        raise InputError(f"no {name} in {self.where}; name the unpacked download")

    def splits(self, names: Mapping[str, str]) -> dict[str, Path]:
        """The file of each split. A part of a download is converted too, with a warning."""
        found = {split: path for split, name in names.items() if (path := self.find(name))}
        if not found:
            self.require(" or ".join(names.values()))
        for split, name in names.items():
            if split not in found:
                report(f"warning: no {name} in {self.where}, so there is no {split} split")
        return found


def read_pairs(
    source: Path, target: Path, encoding: str | None = None
) -> Iterator[tuple[str, ...]]:
    """Paired as `mixlingual prepare` pairs them, with the same checks."""
    for _, rows in Source(((source, target),), format="text", encoding=encoding).batches():
        yield from rows
