"""Making a long document short enough for a model, having read it to its end.

Sentences are chosen from all its parts. Summarizing each part scores lower, takes longer, and needs
a model that writes in the source's language.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.text.clauses import split_in_two
from fairseq_mixlingual.text.layout import speaker_label, unwrap
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.text.words import split_words

MOST_SHARES = 4  # a part gives no more than so many times its even share, or one sentence


class Passage(NamedTuple):
    text: str
    speaker: str  # the label of its turn, if it is in one
    size: int  # in pieces, with that label


@dataclass(frozen=True)
class Condenser:
    step: Step
    room: int  # the pieces that the model reads

    @property
    def lang(self) -> str:
        return self.step.route.source

    def __call__(self, document: str) -> str:
        """The document if it fits, or else its opening and its most typical sentences, in order.

        The opening's share of the room is the square root of the room's share of the document,
        rounded up to whole sentences. The rest is chosen by SumBasic (Nenkova and Vanderwende 2005)
        with tf-idf weights: a word counts for less once a chosen sentence has it. A place near the
        start is worth something too.
        """
        if (size := self._size(document)) <= self.room:
            return document
        parts = self.parts(document)
        part_of: dict[Passage, int] = {}  # a repeated sentence belongs to its first part
        for number, part in enumerate(parts):
            for sentence in part:
                part_of.setdefault(sentence, number)
        words = {each: set(split_words(each.text, self.lang)) for each in part_of}
        counts = Counter(word for each in words.values() for word in each)
        weights = {w: math.log(n) * math.log((len(words) + 1) / n) for w, n in counts.items()}
        early = {each: 1 + 1 / math.sqrt(1 + place) for place, each in enumerate(part_of)}

        def worth(sentence: Passage) -> float:
            typical = math.fsum(weights[word] for word in words[sentence])
            return early[sentence] * (1 + typical) / math.sqrt(sentence.size)

        def fits(sentence: Passage) -> bool:
            given = taken[part_of[sentence]]
            return sentence.size <= room and (not given or given + sentence.size <= share)

        chosen, taken = set(), Counter[int]()
        room, share = self.room, MOST_SHARES * self.room / max(len(parts), 1)

        def take(sentence: Passage) -> None:
            nonlocal room
            chosen.add(sentence)
            taken[part_of[sentence]] += sentence.size
            room -= sentence.size
            for word in words[sentence]:
                weights[word] /= 2

        opening = self.room * math.sqrt(self.room / size)
        for sentence in part_of:
            if self.room - room >= opening or sentence.size > room:
                break
            take(sentence)
        left = sorted(part_of, key=worth, reverse=True)[: 2 * self.room]
        while left := [each for each in left if each not in chosen and fits(each)]:
            take(max(left, key=worth))
        kept = (each for each in part_of if each in chosen)
        return "\n".join(
            speaker + join_sentences((each.text for each in turn), self.lang)
            for speaker, turn in groupby(kept, key=lambda each: each.speaker)
        )

    def parts(self, text: str) -> list[list[Passage]]:
        """Runs of sentences that fit, ending with a paragraph if they can."""
        parts: list[list[Passage]] = []
        used = math.inf
        for speaker, paragraph in _turns(unwrap(text).split("\n")):
            if 2 * self._size(speaker) > self.room:
                speaker, paragraph = "", speaker + paragraph
            whole = split_sentences(paragraph, self.lang)
            sentences = [half for each in whole for half in self._halves(each, speaker)]
            if used >= self.room / 2 and used + sum(each.size for each in sentences) > self.room:
                used = math.inf
            for sentence in sentences:
                if used + sentence.size > self.room:
                    parts.append([])
                    used = 0
                parts[-1].append(sentence)
                used += sentence.size
        return parts

    def _halves(self, sentence: str, speaker: str) -> Iterator[Passage]:
        """The sentence, in clauses if it would take more than half of the room."""
        size = self._size(speaker + sentence) + 1  # after a space, it may take another piece
        most = self.room / 2 if " " in sentence else self.room
        if size <= most or len(sentence) == 1:
            yield Passage(sentence, speaker, size)
            return
        for half in filter(None, split_in_two(sentence, self.lang)):
            yield from self._halves(half, speaker)

    def _size(self, text: str) -> int:
        return self.step.model.size(text, self.lang)


def _turns(paragraphs: list[str]) -> Iterator[tuple[str, str]]:
    """Each paragraph's speaker and words. In a transcript, one without a name continues a turn."""
    labels = list(map(speaker_label, paragraphs))
    is_transcript = 2 * sum(map(bool, labels)) >= len(labels) > 1
    speaker = ""
    for label, paragraph in zip(labels, paragraphs, strict=True):
        speaker = label or (speaker if is_transcript else "")
        yield speaker, paragraph.removeprefix(label)
