"""A monolingual corpus read as running text, for objectives that need more than a sentence."""

import numpy as np
from numpy.random import Generator

from fairseq_mixlingual.mixture.stream import Lines, Stream
from fairseq_mixlingual.objectives.table import Example, Lengths, Text
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class PassageStream(Stream):
    """An example is the text from a line on, within its document, cut in two at random."""

    def example(self, line: int, rng: Generator) -> Example:
        first, second = self._halves(line, rng)
        follows = rng.random() >= self.objective.unrelated_share
        if not follows:
            _, second = self._halves(self.lines(rng.integers(len(self), size=1))[0], rng)
        room = self.room[0]  # for both together; the longer gives way
        first = first[-max(room - len(second), room // 2) :]
        return Example(first, Text(second[: room - len(first)], self.route.target), follows)

    def longest(self, lines: Lines) -> tuple[Lengths, Lengths]:
        return self.objective.longest(np.full(len(lines), self.room[0]), np.zeros_like(lines))

    def _halves(self, line: int, rng: Generator) -> tuple[Tokens, Tokens]:
        """The cut is between two sentences, unless the passage has only one."""
        sentences, length = [], 0
        while length < self.room[0] and line < len(self.source) and self.source.sizes[line] > 1:
            sentences.append(self.source[line])
            length, line = length + len(sentences[-1]), line + 1
        passage = np.concatenate(sentences)[: self.room[0]]
        if len(sentences) > 1:
            cut = sum(map(len, sentences[: rng.integers(1, len(sentences))]))
        else:
            cut = int(rng.integers(1, max(2, len(passage))))
        return passage[:cut], passage[cut:]
