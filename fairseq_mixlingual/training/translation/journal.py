"""The translations that are done, kept so that none is paid for twice.

The file's first line says what was asked for, and each further line holds one chunk.
"""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.journal import append_lines, whole_lines
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.training.translation.round_trip import RoundTrip

FORMAT = Format("translations")

Chunk = list[list[RoundTrip]]  # the sentences of each text


@dataclass(frozen=True)
class Journal:
    path: Path
    request: dict[str, Any]  # all that the translations depend on

    def finished(self) -> Iterator[Chunk]:
        """The chunks of earlier runs. Read them all before appending."""
        kept = 0  # a first line without a chunk binds nobody
        for number, (place, line) in enumerate(whole_lines(self.path), 1):
            try:
                if number == 1:
                    request = FORMAT.read(json.loads(line), self.path)["request"]
                    continue
                self._check(request)
                chunk = [list(map(RoundTrip._make, text)) for text in json.loads(line)]
            except InputError:
                raise
            except (AttributeError, KeyError, TypeError, ValueError):
                raise InputError(
                    f"{self.path}, line {number}: damaged; delete the file from this line on"
                ) from None
            kept = place + len(line)
            yield chunk
        if self.path.exists():
            os.truncate(self.path, kept)

    def append(self, chunk: Chunk) -> None:
        is_new = not (self.path.exists() and self.path.stat().st_size)
        header = [{"format": FORMAT.version, "request": self.request}] if is_new else []
        append_lines(self.path, [*header, chunk])

    def _check(self, earlier: dict[str, Any]) -> None:
        if changed := [name for name, value in self.request.items() if earlier.get(name) != value]:
            raise InputError(
                f"{self.path.parent} was translated with other {changed[0]}; repeat its command "
                "to go on, or name a new folder"
            )
