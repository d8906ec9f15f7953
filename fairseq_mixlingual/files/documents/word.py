"""Word documents, with their tracked changes accepted.

The body's XML is read directly, since python-docx skips tracked insertions and text boxes, cannot
open the strict format, and unpacks every picture.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.files.archives import check_unpacked_size, why_not_opened
from fairseq_mixlingual.files.documents.document import Document, Unreadable
from fairseq_mixlingual.files.documents.markup import CELL_SEPARATOR

# Deleted and moved text, and the copy of a text box for older programs.
_LEFT_OUT = ("{*}del", "{*}moveFrom", "{*}Fallback")
_SIGNS = {"tab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}


def read_word(data: bytes) -> Document:
    etree = import_extra("lxml.etree", "documents")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked_size(archive)
            parts = etree.fromstring(archive.read("_rels/.rels"), parser)
            targets = {
                each.get("Type", "").rpartition("/")[2]: each.get("Target") for each in parts
            }
            body = etree.fromstring(archive.read(targets["officeDocument"].lstrip("/")), parser)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError,
            etree.XMLSyntaxError):  # fmt: skip
        raise why_not_opened(data, ".docx") from None
    etree.strip_elements(body, *_LEFT_OUT)
    document = Document.of_paragraphs(_paragraphs(body), _title(body))
    if not document.text:
        raise Unreadable("it has no text; if it holds scans, save it as PDF and run `ocrmypdf`")
    return document


def _paragraphs(element: Any) -> Iterator[str]:
    for child in element:
        if _name(child) == "p":
            yield _text(child)
            yield from _paragraphs(child)  # those of its text boxes
        elif _name(child) == "tr":
            cells = [list(filter(None, _paragraphs(cell))) for cell in child]
            if all(len(cell) <= 1 for cell in cells):
                yield CELL_SEPARATOR.join(text for cell in cells for text in cell)
            else:  # the table only lays the page out
                yield from (text for cell in cells for text in cell)
        else:
            yield from _paragraphs(child)


def _text(element: Any) -> str:
    """Without hidden and struck-out runs."""
    if _name(element) == "t":
        return element.text or ""
    if _name(element) == "r" and any(
        _is_on(element, f"rPr/{{*}}{m}") for m in ("vanish", "strike")
    ):
        return ""
    inner = (_text(child) for child in element if _name(child) not in ("p", "pPr"))
    return _SIGNS.get(_name(element)) or "".join(inner)


def _title(body: Any) -> str:
    """The first paragraph that has text, if it has a style such as a title's or a heading's."""
    first = next((each for each in body.iter("{*}p") if _text(each).strip()), None)
    style = None if first is None else first.find("{*}pPr/{*}pStyle")
    name = "" if style is None else "".join(style.values()).lower()
    is_title = any(word in name for word in ("tit", "head", "berschrift")) or name.isdigit()
    return _text(first) if is_title else ""


def _is_on(element: Any, path: str) -> bool:
    found = element.find("{*}" + path)
    return found is not None and not {"0", "false", "off"} & set(found.values())


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]
