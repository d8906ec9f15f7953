"""Web pages, of which only the article is read, and Markdown."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.files.documents.document import Document, Unreadable

CELL_SEPARATOR = " | "
_FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)\n(\w[\w-]* ?[:=].*?)\n\1[ \t]*(\n|\Z)")
_TITLE_FIELD = re.compile(r"""(?m)^title ?[:=] *["']?(.*?)["']? *$""")
# In HTML, and in the tree that trafilatura makes of an article.
_BLOCKS = {"p", "div", "li", "blockquote", "dt", "dd", "tr", "h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS |= {"head", "item", "quote", "row", "list", "table", "lb"}
_CELLS = {"td", "th", "cell"}
_NO_PROSE = {"script", "style", "pre", "graphic", "del", "s"}
_HIDDEN = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden")
_BREAK = "\0"  # no parsed text has it


def read_html(data: bytes) -> Document:
    trafilatura = import_extra("trafilatura", "documents")
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    tree = trafilatura.load_html(data)
    if tree is None:  # it takes no page that lacks these tags, though a browser does
        tree = trafilatura.load_html(b"<html><body>" + data)
    if tree is None:
        raise Unreadable("it is no web page; save the page again")
    for element in tree.xpath("//body//*[@hidden or @style]"):
        if element.get("hidden") in ("", "hidden") or _HIDDEN.search(element.get("style", "")):
            element.drop_tree()
    title = trafilatura.extract_metadata(tree, extensive=False).title or ""
    article = trafilatura.bare_extraction(tree, include_comments=False)
    document = Document.of_paragraphs(_paragraphs(article.body) if article else [], title)
    if not document.text:
        raise Unreadable("the page has no article; if a script loads its text, print it as PDF")
    return document


def read_markdown(text: str) -> Document:
    """Without its marks, its code blocks and its front matter."""
    parser = import_extra("markdown_it", "documents").MarkdownIt("commonmark")
    title = ""
    if front := _FRONT_MATTER.match(text):
        text, named = text[front.end() :], _TITLE_FIELD.search(front[2])
        title = named[1] if named else ""
    html = parser.enable(["table", "strikethrough"]).render(text)
    tree = import_extra("lxml.html", "documents").fragment_fromstring(html, create_parent="div")
    heading = tree.find(".//h1")
    title = title or ("" if heading is None else heading.text_content())
    return Document.of_paragraphs(_paragraphs(tree), title)


def _paragraphs(tree: Any) -> list[str]:
    paragraphs = "".join(_texts(tree)).split(_BREAK)
    return [each for each in (text.strip(" |\n\t") for text in paragraphs) if each != "-"]


def _texts(element: Any) -> Iterator[str]:
    if not isinstance(element.tag, str) or element.tag in _NO_PROSE:  # a comment has no tag
        return
    edge = _BREAK if element.tag in _BLOCKS else " " if element.tag == "br" else ""
    yield edge + (element.text or "")
    for child in element:
        yield from _texts(child)
        yield child.tail or ""
    yield CELL_SEPARATOR if element.tag in _CELLS else edge
