"""Which files are documents, and which reader each one gets."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.documents.document import Document, Unreadable, check_length
from fairseq_mixlingual.files.documents.markup import read_html, read_markdown
from fairseq_mixlingual.files.documents.pdf import read_pdf
from fairseq_mixlingual.files.documents.subtitles import read_subtitles
from fairseq_mixlingual.files.documents.word import read_word
from fairseq_mixlingual.files.formats import format_by_name, suffix_of
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import display_name, open_bytes

MEGABYTE = 10**6
MAX_BYTES, MAX_TEXT_BYTES = 100 * MEGABYTE, 20 * MEGABYTE

# Each reader takes the file's text, or else its bytes.
_OF_TEXT: dict[str, Callable[[str], Document]] = {
    **dict.fromkeys((".md", ".markdown"), read_markdown),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa"), read_subtitles),
}
_OF_BYTES: dict[str, Callable[[bytes], Document]] = {
    ".pdf": read_pdf,
    **dict.fromkeys((".docx", ".docm"), read_word),
}
_WEB_PAGES = (".html", ".htm", ".xhtml")
_PLAIN = ("", ".txt", ".text", ".rst", ".story")
_CURES = {
    ".doc .odt .rtf .pages": "save it as .docx",
    ".ppt .pptx .odp .key .epub .ps": "save it as PDF",
    ".mht .mhtml .webarchive": "save the page as .html",
    ".png .jpg .jpeg .gif .tif .tiff .webp .heic": "get its text by OCR, as with `tesseract`",
    ".mp3 .wav .m4a .mp4 .mov .mkv": "transcribe it, and give the subtitles",
    ".zip .tar .tgz .7z .rar": "unpack it",
}
_CURE_OF = {suffix: cure for suffixes, cure in _CURES.items() for suffix in suffixes.split()}


def is_document(path: str | Path) -> bool:
    """Whether it is one document, be it of a kind that cannot be read.

    Corpora have lines of text under names such as test.doc, so there the content decides.
    """
    suffix = suffix_of(path)
    if suffix in _CURE_OF and os.path.isfile(path):
        with open(path, "rb") as file:
            head = file.read(1000)
        return b"\0" in head or head.startswith((b"{\\rtf", b"From: <", b"%!PS"))
    return suffix in (*_OF_TEXT, *_OF_BYTES, *_WEB_PAGES)


def files_in(folder: str, above: frozenset[Path] = frozenset()) -> Iterator[str]:
    """By name, with its subfolders. Hidden files are left out, and what a browser saves beside."""
    above |= {Path(folder).resolve(), *Path(folder).resolve().parents}
    names = sorted(os.listdir(folder), key=lambda name: (name.casefold(), name))
    pages = [Path(name).stem for name in names if suffix_of(name) in _WEB_PAGES]
    beside = {page + ending for page in pages for ending in ("_files", "-Dateien", "_fichiers")}
    for name in names:
        path = os.path.join(folder, name)
        if name.startswith((".", "~$")) or name in beside or name in ("Thumbs.db", "desktop.ini"):
            continue
        if os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
            continue  # a pipe or a device would never end
        if not os.path.isdir(path) or not os.access(path, os.R_OK | os.X_OK):
            yield path
        elif Path(path).resolve() not in above:  # a link may lead in a circle
            yield from files_in(path, above)


def read_document(path: str | Path, encoding: str | None, is_plain: bool = False) -> Document:
    """One that cannot be read has no text, and a `problem`. `is_plain` overrules its name."""
    try:
        document = Document(_text(path, encoding)) if is_plain else _read(path, encoding)
    except Unreadable as error:
        document = Document("", problem=str(error))
    except OSError as error:
        document = Document("", problem=f"it cannot be opened ({error.strerror}); copy it again")
    return replace(document, title=document.title or Path(display_name(path)).name)


def _read(path: str | Path, encoding: str | None) -> Document:
    suffix = suffix_of(path)
    if suffix in _PLAIN:
        return Document(_text(path, encoding))
    if suffix in _OF_TEXT:
        return _OF_TEXT[suffix](_text(path, encoding))
    if suffix in _OF_BYTES:
        return _OF_BYTES[suffix](_bytes(path, MAX_BYTES))
    if suffix in _WEB_PAGES:  # a page names its own encoding
        return read_html(_bytes(path, MAX_TEXT_BYTES))
    if format_by_name(path):
        raise Unreadable("it is a table, not one document; name its text's column with --field")
    cure = _CURE_OF.get(suffix, "save it as .txt, .docx or PDF")
    raise Unreadable(f"a {suffix} file cannot be read; {cure}")


def _bytes(path: str | Path, limit: int) -> bytes:
    _check_size(os.path.getsize(path), limit)
    try:
        with open_bytes(path) as file:
            data = file.read(limit + 1)
    except InputError as error:
        raise _without_the_name(error, path) from None
    _check_size(len(data), limit)
    if not data:
        raise Unreadable("it is empty; download or copy it again")
    return data


def _text(path: str | Path, encoding: str | None) -> str:
    if str(path) != "-":
        _check_size(os.path.getsize(path), MAX_TEXT_BYTES)
    lines, length = [], 0
    try:
        for line in read_lines(path, encoding):
            lines.append(line)
            check_length(length := length + len(line) + 1)
    except InputError as error:
        raise _without_the_name(error, path) from None
    return "\n".join(lines)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Unreadable(f"over the limit of {limit // MEGABYTE} MB for its kind; split it")


def _without_the_name(error: InputError, path: str | Path) -> Unreadable:
    return Unreadable(str(error).removeprefix(display_name(path)).lstrip(",: "))
