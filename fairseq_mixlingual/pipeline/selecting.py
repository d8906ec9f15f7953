"""Which sentences of a long document a model gets.

They are chosen by SumBasic (Nenkova and Vanderwende 2005) with tf-idf weights: a word counts for
half as much each time that a chosen sentence has it.
"""

import math
import re
from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from fairseq_mixlingual.text.words import is_unspaced, split_words

MOST_SHARES = 4  # a part gives no more than so many times its even share, or one sentence
WINDOW = 150  # words
RICH_OPENING = 1.12  # times the weight of the median window
SPOKEN = 0.35  # of the sentences
_FIRST_PERSON = frozenset({"i", "my", "we", "our"})
_QUOTATION = re.compile('["“”]')
_NUMBER = re.compile(r"\d[\d.,]*")
_ANNOTATION = re.compile(r"\{\w+\}|\[\w+\]")  # as in a transcript's [inaudible]


class Passage(NamedTuple):
    text: str
    speaker: str  # the label of its turn, if it is in one
    size: int  # in pieces, with that label


class Selection:
    """It serves for one choice."""

    def __init__(self, parts: list[list[Passage]], room: int, lang: str) -> None:
        self._room, self._lang = room, lang
        self._share = MOST_SHARES * room / max(len(parts), 1)
        self._part_of: dict[Passage, int] = {}  # a repeated sentence belongs to its first part
        for number, part in enumerate(parts):
            for sentence in part:
                self._part_of.setdefault(sentence, number)
        self._words = {
            each: split_words(_ANNOTATION.sub("", each.text), lang) for each in self._part_of
        }
        self._counts = Counter(word for words in self._words.values() for word in set(words))
        self._weights: dict[str, float] = {}
        self._chosen: set[Passage] = set()
        self._taken = Counter[int]()  # pieces, by part

    def is_speech(self) -> bool:
        """Whether many of its sentences have a speaker's name, or in English the first person."""
        spoken = [
            bool(each.speaker) or not _FIRST_PERSON.isdisjoint(words)
            for each, words in self._words.items()
            if not _QUOTATION.search(each.text)
        ]
        return sum(spoken) > SPOKEN * len(self._words)

    def opens_with_its_subject(self) -> bool:
        weights = self._subject_weights()
        words = [word for each in self._words.values() for word in each]
        windows = [
            math.fsum(weights[word] for word in set(words[start : start + WINDOW]))
            for start in range(0, len(words), WINDOW)
        ]
        return not windows or windows[0] >= RICH_OPENING * median(windows)

    def opening_and_typical(self, opening: float) -> list[Passage]:
        """The opening is rounded up to whole sentences. A place near the start has some worth."""
        self._weights = {word: math.log(n) * self._idf(n) for word, n in self._counts.items()}
        early = {each: 1 + 1 / math.sqrt(1 + place) for place, each in enumerate(self._part_of)}
        for sentence in self._part_of:
            if self._taken.total() >= opening or sentence.size > self._room:
                break
            self._take(sentence)
        return self._filled(lambda each: early[each] * self._weight(each) / math.sqrt(each.size))

    def key_points(self, room: int) -> list[Passage]:
        """Sentences that are dense in the document's own terms, above all those with figures."""
        self._room, self._weights = room, self._subject_weights()
        bonus = {
            each: (1 + 2 / math.sqrt(1 + place)) * (1 + _figures(each))
            for place, each in enumerate(self._part_of)
        }
        return self._filled(
            lambda each: bonus[each] * self._weight(each) / (len(self._words[each]) + 9) ** 0.85
        )

    def _subject_weights(self) -> dict[str, float]:
        """In any language, short words are mostly grammar and fillers."""

        def length(word: str) -> int:
            return 1 if is_unspaced(self._lang) else min(max(len(word) - 3, 0), 5)

        return {w: math.sqrt(n - 1) * self._idf(n) * length(w) for w, n in self._counts.items()}

    def _idf(self, count: int) -> float:
        return math.log((len(self._words) + 1) / count)

    def _weight(self, sentence: Passage) -> float:
        return 1 + math.fsum(self._weights[word] for word in set(self._words[sentence]))

    def _filled(self, worth: Callable[[Passage], float]) -> list[Passage]:
        left = sorted(self._part_of, key=worth, reverse=True)[
            : 2 * (self._room + self._taken.total())
        ]
        while left := [each for each in left if each not in self._chosen and self._fits(each)]:
            self._take(max(left, key=worth))
        return [each for each in self._part_of if each in self._chosen]

    def _fits(self, sentence: Passage) -> bool:
        given = self._taken[self._part_of[sentence]]
        return sentence.size <= self._room and (not given or given + sentence.size <= self._share)

    def _take(self, sentence: Passage) -> None:
        self._chosen.add(sentence)
        self._taken[self._part_of[sentence]] += sentence.size
        self._room -= sentence.size
        for word in set(self._words[sentence]):
            self._weights[word] /= 2


def _figures(sentence: Passage) -> int:
    """Up to three count. In a conversation, numbers are seldom the point."""
    return 0 if sentence.speaker else min(len(_NUMBER.findall(sentence.text)), 3)
