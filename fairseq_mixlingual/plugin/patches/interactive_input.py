"""fairseq-interactive splits a line at a lone CR, which shifts every later id, and keeps a BOM."""

from collections.abc import Iterator
from itertools import islice

from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.plugin.patches.wrapping import running_command


def _buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
    lines = iter(read_lines(path))
    while buffer := list(islice(lines, buffer_size)):
        yield buffer


def install() -> None:
    if command := running_command("interactive"):
        command.buffered_read = _buffered_read  # type: ignore[attr-defined]
