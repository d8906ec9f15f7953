"""fairseq-interactive splits a line at a lone CR, which shifts every later id, and keeps a BOM."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.plugin.wrapping import running_command, wrap, wrapping


def _buffered_read(_: Any, path: str, buffer_size: int) -> Iterator[list[str]]:
    lines = iter(read_lines(path))
    while buffer := list(islice(lines, buffer_size)):
        yield buffer


def _main(original: Callable[..., Any], cfg: Any) -> Any:
    with wrapping(running_command("interactive"), "buffered_read", _buffered_read):
        return original(cfg)


def install() -> None:
    if command := running_command("interactive"):
        wrap(command, "main", _main, if_ours="cfg")
