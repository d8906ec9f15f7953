"""Finished work, kept so that a command that was stopped goes on from where it was.

A journal has one JSON value a line. Lines are only appended, so all that a kill can leave is a last
line without its end.
"""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any


def whole_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each line that was written to its end, with the place at which it starts."""
    if not path.exists():
        return
    with open(path, "rb") as file:
        place = 0
        for line in file:
            if line.endswith(b"\n"):
                yield place, line
            place += len(line)


def append_lines(path: Path, values: Iterable[Any]) -> None:
    """They are on the disk when this returns."""
    lines = (json.dumps(value, ensure_ascii=False).encode() + b"\n" for value in values)
    with open(path, "ab") as file:
        file.write(b"".join(lines))
        file.flush()
        os.fsync(file.fileno())
