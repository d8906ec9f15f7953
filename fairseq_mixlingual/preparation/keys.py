"""A 64-bit key for each text, equal for texts that differ only in case, spacing or punctuation."""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
import regex
from numpy.typing import NDArray

from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.text.words import fold_case

Keys = NDArray[np.uint64]

VERSION = 2  # keys that an earlier run kept are of use only if they were made alike
BLANK = 0  # the key of a text that is only white space
_BLANK_BYTES = bytes(8)
_NOT_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_NOT_WORD_ASCII = bytes(code for code in range(128) if not chr(code).isalnum())


def fold(text: str) -> bytes:
    """The letters and digits of a text, in lower case. Full-width forms become the usual ones."""
    folded = text.encode().translate(None, _NOT_WORD_ASCII)  # most of the work, at C speed
    if folded.isascii():
        return folded.lower()
    # A text may turn up under any language, so Turkish's two kinds of i are one letter here.
    return _NOT_WORD.sub("", fold_case(folded.decode(), "en").replace("ı", "i")).encode()


def _key(text: str) -> bytes:
    folded = fold(text) or "".join(text.split()).encode()
    return blake2b(folded, digest_size=8).digest() if folded else _BLANK_BYTES


def keys_of(rows: Sequence[Row]) -> Keys:
    """Shape (rows, sides)."""
    keys = b"".join([_key(text) for row in rows for text in row])
    return np.frombuffer(keys, "<u8").reshape(len(rows), -1)
