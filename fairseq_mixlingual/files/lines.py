"""The lines of a text file, however it was saved."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from fairseq_mixlingual.files.encodings import choose_encoding, explain_bad_bytes, explain_nul
from fairseq_mixlingual.files.streams import error_at, open_bytes

MAX_LINE_CHARACTERS = 4_000_000
_BLOCK_BYTES = 1 << 16
_BOM = "\ufeff"
_CR_ONLY = "the lines seem to end in CR alone; convert the file with `tr '\\r' '\\n'`"
_TOO_LONG = f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters; put one text on a line"


def read_lines(path: str | Path, encoding: str | None = None) -> Iterator[str]:
    """Stream the lines of a file ("-" is standard input), blank ones too, without their ends.

    Only LF and CRLF end a line. A lone CR, U+2028 or the like stays inside its line, so that
    files which pair line by line stay paired.
    """
    count = 0  # of the lines before this block
    unfinished = ""
    with open_bytes(path) as file:
        # read1 takes what a pipe has, without waiting for a full block.
        block = file.read1(_BLOCK_BYTES)
        encoding = choose_encoding(path, block, encoding)
        decoder = codecs.getincrementaldecoder(encoding)()
        while True:
            try:
                text = unfinished + decoder.decode(block, final=not block)
            except UnicodeDecodeError as error:
                before = error.object[: error.start].decode(encoding, "replace")
                line = count + before.count("\n") + 1
                raise error_at(path, line, explain_bad_bytes(error, encoding)) from None
            if "\0" in text:
                line = count + text.count("\n", 0, text.index("\0")) + 1
                raise error_at(path, line, explain_nul(block, encoding))

            lines = _split(text)
            first = lines[0].removesuffix("\r")  # no other line can be longer than a block
            too_long = len(first) > MAX_LINE_CHARACTERS
            if count == 0 and "\r" in first and (too_long or not block):
                raise error_at(path, 1, _CR_ONLY)
            if too_long:
                raise error_at(path, count + 1, _TOO_LONG)
            if not block:
                break
            unfinished = lines.pop()
            if "\r" in text:
                lines = [line.removesuffix("\r") for line in lines]
            count += len(lines)
            yield from lines
            block = file.read1(_BLOCK_BYTES)
    if lines[0]:
        yield first


def _split(text: str) -> list[str]:
    lines = text.split("\n")
    if _BOM in text:  # files joined with `cat` have one at the start of each part
        return [line.lstrip(_BOM) for line in lines]
    return lines
