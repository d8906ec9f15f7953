"""Input and output files of the commands that work line by line."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write


def check_distinct(inputs: Sequence[str | None], output: str | None) -> None:
    """Standard input can be read only once, and an output must not replace an input."""
    if inputs.count("-") > 1:
        raise InputError("only one input can be standard input; give the others as files")
    if output is None or output == "-" or not os.path.isfile(output):
        return
    if any(path and os.path.exists(path) and os.path.samefile(path, output) for path in inputs):
        raise InputError(f"{output} is an input, and would be overwritten; name another output")


@contextmanager
def writing_lines(path: str) -> Iterator[Callable[[Iterable[str]], None]]:
    """Open a UTF-8 output ("-" is standard output) before the work, so a bad path costs none."""
    with nullcontext(sys.stdout.buffer) if path == "-" else atomic_write(path, "wb") as file:
        yield lambda lines: file.writelines(f"{line}\n".encode() for line in lines)


def write_lines(path: str, lines: Iterable[str]) -> None:
    with writing_lines(path) as write:
        write(lines)
