"""Files that pair texts with their translations: gettext's .po, and TMX."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

import polib

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.formats import suffix_of
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import error_at, open_bytes

FORMATS = ("po", "tmx")
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
NATIVE_CODE = ("bpt", "ept", "it", "ph", "ut")  # TMX's elements for the original's markup
UNNAMED = ""

Unit = dict[str, str]  # one text, by the codes of its languages as the file spells them


def format_of(path: str | Path, format: str | None) -> str | None:
    """The name of its format, if that is one of these."""
    name = format or suffix_of(path).lstrip(".")
    return name if name in FORMATS else None


def read_po(path: Path, encoding: str | None) -> tuple[str, list[tuple[str, str]]]:
    """The language that its header names, and each message with its finished translation."""
    try:
        catalogue = polib.pofile("\n".join([*read_lines(path, encoding), ""]))
    except OSError as error:
        if not (line := re.search(r"\(line (\d+)\)", str(error))):
            raise
        raise error_at(path, int(line[1]), "not gettext's syntax; check it with msgfmt") from None
    pairs = []
    for entry in catalogue.translated_entries():
        forms = entry.msgstr_plural
        if len(forms) > 1:  # the others stand for different numbers in different languages
            pairs.append((entry.msgid, forms[0]))
        elif forms:
            pairs.append((entry.msgid_plural, forms[0]))
        else:
            pairs.append((entry.msgid, entry.msgstr))
    return catalogue.metadata.get("Language", UNNAMED), pairs


def read_tmx(path: Path) -> Iterator[Unit]:
    """Each translation unit. Those that have been read take no memory."""
    with open_bytes(path) as file:
        body = None
        try:
            for event, element in ElementTree.iterparse(file, ("start", "end")):
                if event == "start" and _name(element) == "body":
                    body = element
                elif event == "end" and _name(element) == "tu" and body is not None:
                    yield _unit(element)
                    body.clear()
        except ElementTree.ParseError as error:
            problem = f"not valid XML ({ErrorString(error.code)}); export the file again"
            raise error_at(path, error.position[0], problem) from None
        except (LookupError, ValueError) as error:  # an encoding that the parser lacks
            raise InputError(f"{path}: {error}; export the file as UTF-8") from None


def _unit(element: ElementTree.Element) -> Unit:
    return {
        variant.get(XML_LANG) or variant.get("lang", UNNAMED): _text(segment)
        for variant in _children(element, ["tuv"])
        for segment in _children(variant, ["seg"])
    }


def _text(segment: ElementTree.Element) -> str:
    for code in [each for each in segment.iter() if _name(each) in NATIVE_CODE]:
        tail = code.tail
        code.clear()
        code.tail = tail
    return "".join(segment.itertext())


def _children(element: ElementTree.Element, names: Sequence[str]) -> list[ElementTree.Element]:
    return [child for child in element if _name(child) in names]


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
