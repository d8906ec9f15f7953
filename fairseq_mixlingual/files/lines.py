"""The lines of a text file, however it was saved."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from io import TextIOWrapper
from itertools import chain
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.streams import display_name, error_at, open_bytes

MAX_LINE_CHARACTERS = 4_000_000
_TOO_LONG = f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters; put one text on a line"
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # begins like UTF-16's, so it comes first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ESCAPING = {"utf-7", "unicode-escape", "raw-unicode-escape"}  # these can spell half a character
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive; unpack it, or end its name in .xlsx or .docx if it is one",
    rb"%PDF-\d": "a PDF; end its name in .pdf, and get its text with `mixlingual extract`",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it with `unzstd`",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive; unpack it with `tar xf`",
    rb"PAR1\x15": "a Parquet file; give its format as parquet, and name its fields",
}

# No text holds a NUL, so a bad byte becomes one, and the error can name its line.
codecs.register_error("mixlingual-nul", lambda error: ("\0", error.end))


def read_lines(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """Stream the lines of a file ("-" is standard input), blank ones too, without their ends.

    LF and CRLF end a line, and so does CR in a file that has neither. Otherwise a lone CR, U+2028
    or the like stays inside its line, so that files which pair line by line stay paired.
    """
    with open_bytes(path) as file:
        encoding = _encoding(display_name(path), file.peek(1 << 16), encoding)
        text = TextIOWrapper(file, encoding, "mixlingual-nul", newline="\n")
        try:
            for number, line in enumerate(_split(text), 1):
                if "\0" in line or (encoding in _ESCAPING and _SURROGATE.search(line)):
                    raise error_at(path, number, _not_in(encoding))
                # Files joined with `cat` have a byte order mark at the start of each part.
                line = line.lstrip("\ufeff")
                if not line:
                    continue
                line = line.removesuffix("\n").removesuffix("\r")
                if len(line) > MAX_LINE_CHARACTERS:
                    raise error_at(path, number, _TOO_LONG)
                yield line
        finally:
            if not file.closed:
                text.detach()  # or it would close standard input


def _split(text: TextIOWrapper) -> Iterator[str]:
    """Lines with their ends. One that is too long is cut a little past the limit."""
    readline = partial(text.readline, MAX_LINE_CHARACTERS + 3)
    first = readline()
    if first.endswith("\n") or "\r" not in first:
        return chain([first], iter(readline, ""))
    return _split_at_cr(chain([first], iter(readline, "")))


def _split_at_cr(blocks: Iterator[str]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        *lines, rest = (rest + block).split("\r")
        yield from (f"{line}\r" for line in lines)
        if len(rest) > MAX_LINE_CHARACTERS:
            break
    yield rest


def _encoding(name: str, head: bytes, declared: str | None) -> str:
    """That of the byte order mark, or else the declared one, or else UTF-8."""
    for magic, problem in _NOT_TEXT.items():
        if re.match(magic, head):
            raise InputError(f"{name}: not text but {problem}")
    try:
        b"\xff".decode(declared or "utf-8", "mixlingual-nul")  # idna and its kin take no handler
    except (LookupError, ValueError):
        raise InputError(
            f"{name}: unknown encoding {declared!r}; use a name such as gb18030 or cp1252"
        ) from None
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding

    encoding = codecs.lookup(declared or "utf-8").name
    if encoding in ("utf-16", "utf-32") and head:
        raise InputError(f"{name}: no byte order mark; say {encoding}-le or {encoding}-be")
    return encoding


def _not_in(encoding: str) -> str:
    return (
        f"not {encoding.upper()} text (a bad byte or a NUL); repair the line, or name the "
        "encoding, as in `--encoding cp1252` or `--encoding utf-16-le` "
        "(on a corpus, `encoding: gb18030`)"
    )
