"""The layout of LCSTS and NCLS: it looks like XML, but its text is not escaped."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import error_at

_DOC = re.compile(r"""<doc\b(?:[^>]*?\bid\s*=\s*["']?([^\s"'>]+))?[^>]*>""", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-z][a-z0-9 _=\"-]*)>(?:(.*)</\2>)?", re.IGNORECASE)
_LINE_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_CURE = "check that this is the file as it was downloaded"


@dataclass
class Doc:
    path: Path
    line: int
    id: str | None
    parts: dict[str, list[list[str]]] = field(default_factory=dict)  # role: each element's lines

    def texts(self, role: str) -> list[str]:
        return [" ".join(lines) for lines in self.parts.get(role, [])]

    def text(self, role: str) -> str:
        """The elements of a role that must be there, joined."""
        if role not in self.parts:
            raise self.error(f"this <doc> has no {role}")
        return " ".join(self.texts(role))

    def number(self) -> int:
        if not (self.id and self.id.isdecimal() and len(self.id) < 10):
            raise self.error("this <doc> has no numeric id")
        return int(self.id)

    def error(self, problem: str) -> InputError:
        return error_at(self.path, self.line, f"{problem}; {_CURE}")


def read_docs(path: Path, roles: Mapping[str, str]) -> Iterator[Doc]:
    """Stream the documents of a file. `roles` gives the pattern that each role's tags start with.

    An element runs to the next line that is a tag, so "<" and "&" inside a text are just text.
    """
    with tqdm(desc=path.name, unit=" docs", disable=None, leave=False) as progress:
        for doc in _parse(path, roles):
            yield doc
            progress.update()


def _parse(path: Path, roles: Mapping[str, str]) -> Iterator[Doc]:
    pattern = re.compile("|".join(f"({tag})" for tag in roles.values()), re.IGNORECASE)
    names = list(roles)
    doc: Doc | None = None
    element: list[str] | None = None
    for number, line in enumerate(read_lines(path), 1):
        line = _LINE_BREAK.sub(" ", line).strip()
        if not line:
            continue
        if start := _DOC.fullmatch(line):
            if doc:
                break
            doc, element = Doc(path, number, start[1]), None
        elif doc is None:
            raise error_at(path, number, f"expected <doc>, found {line[:40]!r}; {_CURE}")
        elif line.lower() == "</doc>":
            yield doc
            doc = None
        elif tag := _TAG.fullmatch(line):
            closes, name, inline = tag.groups()
            known = pattern.match(name)
            if not (known and known.lastindex):
                raise error_at(path, number, f"unexpected tag <{closes}{name}>; {_CURE}")
            lines = [inline.strip()] if inline else []
            if not closes:
                doc.parts.setdefault(names[known.lastindex - 1], []).append(lines)
            element = lines if not closes and inline is None else None
        elif element is None:
            raise error_at(path, number, f"text outside any element; {_CURE}")
        else:
            element.append(line)
    if doc:
        raise doc.error("this <doc> is never closed")
