"""A PDF as paragraphs, without its running heads, page numbers and list of references."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from statistics import median
from typing import Any

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.files.documents.document import (
    PARAGRAPH_BREAK,
    Document,
    Part,
    Unreadable,
    check_length,
)
from fairseq_mixlingual.files.documents.joining import Rejoiner, ends_a_sentence
from fairseq_mixlingual.files.documents.pdf_lines import Line, lines_of

MAX_PAGES = 2000
LEAST_LEGIBLE = 0.5  # of the characters; in a font without a map to Unicode, few are letters
SMALL_PRINT = 0.93  # of the body's height

Numbered = tuple[int, Line]  # with the number of its page

_PAGE_NUMBER = re.compile(
    r"(?i)\W*(page|seite|p\.|第)? ?(\d{1,4}|[ivx]{1,5})( ?(of|von|/) ?\d+)? ?页?\W*"
)
_REFERENCES = re.compile(
    r"(?i)[\dIVX. ]*(references?|bibliograph(y|ie)|works cited|literatur(verzeichnis)?|références"
    r"|referencias|bibliografía|(список )?литератур[аы]|参 ?考 ?文 ?献)[.:：]?"
)
_APPENDIX = re.compile(r"(?i)([A-Z\d][. ]+)?(appendix|annex|anhang|chapter|kapitel|附录)\b.{0,70}")
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_LIST_ITEM = re.compile(r"[•▪●◦‣] ?")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2e80-\u2fdf]+")  # such as ligatures
_NO_TEXT = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")
_LOOSE_ACCENT = re.compile(r"([¨´`ˆ˜ˇ]) ?([aeiouAEIOUcnsz])(?=\w)")  # as TeX sets them
_COMBINING = dict(zip("¨´`ˆ˜ˇ", "\u0308\u0301\u0300\u0302\u0303\u030c", strict=True))


def read_pdf(data: bytes) -> Document:
    pdfium = import_extra("pypdfium2", "documents")
    try:
        with closing(pdfium.PdfDocument(data)) as pdf:
            pages, scans = _pages(pdf, pdfium.raw.FPDF_PAGEOBJ_IMAGE)
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower() or "security" in str(error).lower():
            raise Unreadable("it is encrypted; decrypt it, as with `qpdf --decrypt`") from None
        raise Unreadable("it is damaged, or no PDF; download or save it again") from None
    characters = "".join(line.text for page in pages for line in page).replace(" ", "")
    if not characters:
        raise Unreadable("it has no text, as with a scan; add that by OCR, as with `ocrmypdf`")
    legible = sum(unicodedata.category(each)[0] in "LMN" for each in characters)
    if legible < LEAST_LEGIBLE * len(characters):
        raise Unreadable("its fonts do not say their letters; run `ocrmypdf --force-ocr` on it")
    pages = [[line._replace(text=t) for line in page if (t := _clean(line.text))] for page in pages]
    lines = _without_references(_without_running_heads(pages))
    problem = (
        f"{scans} of its {len(pages)} pages are pictures, and were not read; if they hold text, "
        "add it with `ocrmypdf --skip-text`"
    )
    return Document.of_parts(_parts(lines), _title(lines), problem if scans else "")


def _pages(pdf: Any, picture: int) -> tuple[list[list[Line]], int]:
    """The lines of each page, and the number of pages that have only pictures."""
    if len(pdf) > MAX_PAGES:
        raise Unreadable(f"its {len(pdf):,} pages are over the limit of {MAX_PAGES:,}; split it")
    pages, scans, length = [], 0, 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as text_page:
            check_length(length := length + text_page.count_chars())
            pages.append(lines_of(page, text_page))
            scans += not pages[-1] and any(True for _ in page.get_objects([picture]))
    return pages, scans


def _clean(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = _PRESENTATION_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = _LOOSE_ACCENT.sub(_accented, _NO_TEXT.sub("", text))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _accented(found: re.Match[str]) -> str:
    """At the start of a word, ` and ´ are quotation marks."""
    is_quote = found[1] in "`´" and not found.string[: found.start()][-1:].isalpha()
    return found[0] if is_quote else found[2] + _COMBINING[found[1]]


def _without_running_heads(pages: list[list[Line]]) -> list[Numbered]:
    """Those are lines at the top or the bottom that several pages have, but for their numbers."""

    def key(line: Line) -> tuple[str, int]:
        return re.sub(r"[\W\d]+", "", line.text), round(line.middle / 20)

    edges = list(map(_edge_lines, pages))
    counts = Counter(each for lines in edges for each in set(map(key, lines)))
    least = max(2, min(3, len(pages) // 2))
    kept = [
        (number, line)
        for number, (page, edge) in enumerate(zip(pages, edges, strict=True), 1)
        for line in page
        if line not in edge or not (counts[key(line)] >= least or _PAGE_NUMBER.fullmatch(line.text))
    ]
    return kept or [(1, line) for line in pages[0]]


def _edge_lines(page: list[Line]) -> list[Line]:
    """The few rows at either end, if a gap parts them from the rest."""
    found: list[Line] = []
    for sign in (1, -1):
        lines = sorted(page, key=lambda line: sign * line.middle)[:7]
        for count, (line, inner) in enumerate(pairwise(lines), 1):
            if abs(line.middle - lines[0].middle) > 5 * line.height:
                break
            if abs(inner.middle - line.middle) > 1.5 * line.height:
                found += lines[:count]
    return found


def _without_references(lines: list[Numbered]) -> list[Numbered]:
    """The list starts with its heading, and lasts while its lines name years."""
    kept, index = [], 0
    has_year = [bool(_YEAR.search(line.text)) for _, line in lines]
    while index < len(lines):
        if _REFERENCES.fullmatch(lines[index][1].text) and any(has_year[index : index + 8]):
            index += 1
            while any(has_year[index : index + 20]) and not _APPENDIX.fullmatch(
                lines[index][1].text
            ):
                index += 1
            for _ in range(5):  # the rest of the last entry
                if index < len(lines) and not _is_heading(lines, index):
                    index += 1
        else:
            kept.append(lines[index])
            index += 1
    return kept or lines


def _is_heading(lines: list[Numbered], index: int) -> bool:
    (_, before), (_, line) = lines[index - 1 : index + 1]
    return bool(_APPENDIX.fullmatch(line.text)) or line.top - before.bottom > before.height


def _parts(lines: list[Numbered]) -> Iterator[Part]:
    if not lines:
        return
    lines = _with_footnotes_deferred(lines)
    rejoin = Rejoiner(line.text for _, line in lines)
    steps = [b.middle - a.middle for (_, a), (_, b) in pairwise(lines) if b.middle > a.middle + 1]
    spacing = median(steps) if steps else 0
    for index, (page, line) in enumerate(lines):
        near = [each for _, each in lines[max(index - 2, 0) : index + 3]]
        if index + 1 == len(lines) or _ends_a_paragraph(line, lines[index + 1][1], near, spacing):
            yield Part(line.text + PARAGRAPH_BREAK, {"page": page})
        else:
            yield Part(rejoin(line.text, lines[index + 1][1].text), {"page": page})


def _with_footnotes_deferred(lines: list[Numbered]) -> list[Numbered]:
    """Small print that interrupts a sentence comes after that sentence's paragraph."""
    body = _body_height(lines)
    ordered: list[Numbered] = []
    waiting: list[Numbered] = []
    for numbered in lines:
        line, last = numbered[1], ordered[-1][1] if ordered else None
        if last and line.height < SMALL_PRINT * body <= last.height:
            is_apart = line.top - last.bottom > 0.3 * body
            if (waiting or is_apart) and len(last.text) > 30 and not ends_a_sentence(last.text):
                waiting.append(numbered)
                continue
        if last and ends_a_sentence(last.text):
            ordered += waiting
            waiting = []
        ordered.append(numbered)
    return ordered + waiting


def _ends_a_paragraph(line: Line, following: Line, near: list[Line], spacing: float) -> bool:
    if following.text[0].islower() and not ends_a_sentence(line.text):
        return False
    close = (each for each in near if abs(each.middle - line.middle) < 2.5 * spacing)
    width = max(each.right - each.left for each in (line, *close))
    character = (line.right - line.left) / len(line.text)
    next_word = min(len(following.text.partition(" ")[0]), 12)
    has_room = width - (line.right - line.left) > (next_word + 4) * character
    is_far = following.middle - line.middle > 1.35 * max(spacing, line.height)
    return has_room or is_far or bool(_LIST_ITEM.match(following.text))


def _body_height(lines: list[Numbered]) -> float:
    heights = Counter[float]()
    for _, line in lines:
        heights[round(line.height, 1)] += len(line.text)
    return heights.most_common(1)[0][0]


def _title(lines: list[Numbered]) -> str:
    """The first large print of the opening. What a PDF says of itself is too often a file name."""
    opening = [line for _, line in lines[:6] if len(line.text) > 3 and "@" not in line.text]
    least = 1.12 * _body_height(lines) if opening else 0
    start = next((n for n, line in enumerate(opening[:3]) if line.height > least), None)
    if start is None:
        return ""
    title = [opening[start].text]
    for before, line in pairwise(opening[start : start + 3]):
        if abs(line.height / before.height - 1) > 0.05 or line.top > before.bottom + line.height:
            break
        title.append(line.text)
    return " ".join(title)
