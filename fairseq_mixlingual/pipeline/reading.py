"""Read: the same text is the same, whether it came from a line, a cell, a file or Python."""

import re
import unicodedata

from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.text.layout import unwrap

# Control characters, soft hyphens, zero-width spaces and byte order marks.
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\u200b\ufeff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read(text: str) -> str:
    """In Unicode's composed form, with a line for each paragraph, turn of speech or list item."""
    return unwrap(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)))


def unreadable(text: str) -> Problem | None:
    if half := _SURROGATE.search(text):
        spelled = ascii(half[0]).strip("'")
        return Problem(
            "unreadable", f"{spelled} is half of a character (a lone surrogate); remove it"
        )
    return None
