"""The bytes of a file, a pipe or standard input, decompressed."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, cast

from fairseq_mixlingual.errors import InputError

# Files are known by their first bytes, since a pipe has no name to go by.
_COMPRESSIONS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2,
    rb"\xfd7zXZ\x00": lzma,
}
COMPRESSED_SUFFIXES: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}


def compressing(file: IO[bytes], path: str | Path) -> AbstractContextManager[IO[bytes]]:
    """The same file, or one that compresses into it if the name `path` asks for that."""
    library = COMPRESSED_SUFFIXES.get(Path(path).suffix.lower())
    if library is gzip:  # which would store the time, and the name of the unfinished file
        return cast(IO[bytes], gzip.GzipFile("", "wb", fileobj=file, mtime=0))
    return library.open(file, "wb") if library else nullcontext(file)


def display_name(path: str | Path) -> str:
    """What a message calls the file."""
    return "standard input" if str(path) == "-" else str(path)


def error_at(path: str | Path, line: int, problem: str) -> InputError:
    return InputError(f"{display_name(path)}, line {line}: {problem}")


@contextmanager
def open_bytes(path: str | Path) -> Iterator[BufferedReader]:
    """Open `path` ("-" is standard input), undoing gzip, bzip2 or xz. It never seeks."""
    stdin = str(path) == "-"
    opened = nullcontext(sys.stdin.buffer) if stdin else open(path, "rb", 1 << 16)  # noqa: SIM115
    with cast(AbstractContextManager[BufferedReader], opened) as raw:
        head = raw.peek(16)
        library = next((lib for magic, lib in _COMPRESSIONS.items() if re.match(magic, head)), None)
        if library is None:
            yield raw
            return
        try:
            with library.open(raw) as file:
                yield file
                # bz2 and lzma take a damaged later stream for the end of the file.
                if not file.peek(1) and raw.read(1):
                    raise EOFError("unreadable data after the last whole stream")
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            raise InputError(
                f"{display_name(path)}: the compressed data is cut short or damaged ({error}); "
                "download or copy the file again"
            ) from None
