"""The version of each kind of stored file. docs/reference/formats.md describes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_mixlingual.errors import InputError

Record = dict[str, Any]


@dataclass(frozen=True)
class Format:
    """A kind of record. Its version is 1, plus 1 for each function that upgrades an older one."""

    kind: str
    upgrades: Sequence[Callable[[Record], Record]] = ()

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1

    def read(self, stored: Mapping[str, Any], where: object) -> Record:
        """The record as this release would write it. One without a version is a KeyError."""
        record, found = dict(stored), stored["format"]
        if type(found) is not int or not 1 <= found <= self.version:
            raise InputError(
                f"{where} has {self.kind} format {found!r:.20}, but this release reads up to "
                f"format {self.version}; upgrade fairseq-mixlingual"
            )
        for upgrade in self.upgrades[found - 1 :]:
            record = upgrade(record)
        return {**record, "format": self.version}
