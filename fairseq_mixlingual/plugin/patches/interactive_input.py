"""fairseq-interactive splits a line at a lone CR, which shifts every later id, and keeps a BOM."""

import sys
from collections.abc import Iterator
from itertools import islice

from fairseq_mixlingual.files.lines import read_lines


def _buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
    lines = iter(read_lines(path))
    while buffer := list(islice(lines, buffer_size)):
        yield buffer


def install() -> None:
    # Importing the command would reconfigure logging, so it is repaired only where it is running.
    if command := sys.modules.get("fairseq_cli.interactive"):
        command.buffered_read = _buffered_read  # type: ignore[attr-defined]
