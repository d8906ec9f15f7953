"""Which encoding a file is read in, and what to tell the user when that fails."""

import codecs
import re
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.streams import display_name

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # begins like UTF-16's, so it comes first
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive or an Excel workbook; unpack it, or save it as CSV",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it with `unzstd`",
    rb"(?s).{257}ustar[\x00 ]": "a tar archive; unpack it with `tar xf`",
    rb"PAR1\x15": "a Parquet file; give its format as parquet, and name its fields",
}
# Among all the encodings that exist, a short sample fits too many.
_SUGGESTIONS = ["gb18030", "big5", "cp932", "cp949", "cp1252", "cp1251", "utf_16_le", "utf_16_be"]


def choose_encoding(path: str | Path, head: bytes, declared: str | None) -> str:
    """The encoding of a file that starts with `head`: its BOM's, the declared one, or UTF-8."""
    name = display_name(path)
    for magic, problem in _NOT_TEXT.items():
        if re.match(magic, head):
            raise InputError(f"{name}: not text but {problem}")
    try:
        "".encode(declared or "utf-8")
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
    # Old encodings accept nearly any bytes, so they would turn UTF-8 into nonsense in silence.
    if not encoding.startswith("utf") and _is_mostly_utf8(head, at_least=8):
        raise InputError(
            f"{name}: this file is UTF-8, not {declared}; leave the encoding out, and convert "
            f"any file that needs it with `iconv -f {declared} -t utf-8`"
        )
    return encoding


def explain_bad_bytes(error: UnicodeDecodeError, encoding: str) -> str:
    """The problem and its cure. An encoding is only ever suggested: a guess can be wrong."""
    sample = error.object
    problem = f"not {encoding.upper()} (byte 0x{sample[error.start]:02x})"
    if encoding == "utf-8" and _is_mostly_utf8(sample):
        return f"{problem}, unlike the text around it; repair the line, or run `iconv -c -f utf-8`"
    return f"{problem}; {_suggest_encoding(sample, encoding)}, or repair the line"


def explain_nul(block: bytes, encoding: str) -> str:
    if encoding == "utf-8" and block.count(0) > 1:
        order = "le" if block[1::2].count(0) > block[::2].count(0) else "be"
        cure = f"if it is UTF-16, {_how_to_set(f'utf-16-{order}')}"
        return f"NUL bytes, so not UTF-8 text; {cure}, or else remove them with `tr -d '\\0'`"
    return "a NUL character, so the file may be damaged; repair the line"


def _is_mostly_utf8(sample: bytes, at_least: int = 1) -> bool:
    text = sample.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good >= max(at_least, 4 * bad)


def _suggest_encoding(sample: bytes, failed: str) -> str:
    from charset_normalizer import from_bytes

    whole_lines = sample[sample.find(b"\n") + 1 : sample.rfind(b"\n") + 1]
    candidates = [name for name in _SUGGESTIONS if codecs.lookup(name).name != failed]
    best = from_bytes(whole_lines if len(sample) > 4096 else sample, cp_isolation=candidates).best()
    if best is None:
        return f"find its encoding and {_how_to_set('NAME')}"
    name = codecs.lookup(best.encoding).name
    return f"it may be {name.upper()}: if so, {_how_to_set(name)}"


def _how_to_set(encoding: str) -> str:
    return f"set `encoding: {encoding}` on the corpus or pass `--encoding {encoding}`"
