"""The text of a document, with its title and the places of its parts."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

MAX_CHARACTERS = 4_000_000
PARAGRAPH_BREAK = "\n\n"

Place = dict[str, float]  # a `page`, counted from 1, or a `time` in seconds


class Unreadable(Exception):
    """What is wrong with a file, and the cure. The caller adds the file's name."""


class Part(NamedTuple):
    text: str  # with the space or the break that follows it
    place: Place


@dataclass(frozen=True)
class Document:
    text: str
    title: str = ""
    places: Sequence[tuple[int, Place]] = ()  # each holds from that offset of the text
    problem: str = ""  # why its text, or a part of it, could not be read

    @classmethod
    def of_paragraphs(cls, paragraphs: Iterable[str], title: str = "") -> "Document":
        tidy = filter(None, (" ".join(each.split()) for each in paragraphs))
        return cls.of_parts((Part(each + PARAGRAPH_BREAK, {}) for each in tidy), title)

    @classmethod
    def of_parts(cls, parts: Iterable[Part], title: str = "", problem: str = "") -> "Document":
        texts, length = [], 0
        places: list[tuple[int, Place]] = []
        for text, place in parts:
            if place and not (places and places[-1][1] == place):
                places.append((length, place))
            texts.append(text)
            check_length(length := length + len(text))
        return cls("".join(texts).rstrip(), " ".join(title.split()), places, problem)

    def place_at(self, offset: int) -> Place:
        index = bisect_right(self.places, offset, key=lambda each: each[0])
        return self.places[index - 1][1] if index else {}


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(f"over the limit of {MAX_CHARACTERS:,} characters of text; split it")
