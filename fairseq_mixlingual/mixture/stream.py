"""One split of one corpus, read in one direction by one objective."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairseq_mixlingual.databin.corpus import Corpus
from fairseq_mixlingual.databin.shard import Shard
from fairseq_mixlingual.mixture.shuffle import endless_shuffle
from fairseq_mixlingual.objectives.table import Example, Lengths, Objective, Text
from fairseq_mixlingual.vocabulary.framing import Route

Lines = NDArray[np.int64]

UNLIMITED = 2**31 - 2
LINES_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Stream:
    corpus: Corpus
    route: Route
    objective: Objective
    source: Shard
    target: Shard
    room: tuple[int, int]  # each side is cut to so many tokens
    keep_empty: bool = False  # otherwise document boundaries and empty pairs are passed over
    limit: int = UNLIMITED  # use only a random sample of this size; a larger one contains it

    def __str__(self) -> str:
        return f"{self.route} ({self.corpus})"

    def __len__(self) -> int:
        return min(self._available, self.limit)

    def lines(self, items: NDArray[np.int64]) -> Lines:
        """The line numbers in the shards of items that count from 0 to len(self)."""
        if self.limit < self._available:
            items = endless_shuffle(items, self._available, seed=0)
        return items + np.searchsorted(self._skipped, items, side="right")

    def example(self, line: int, rng: Generator) -> Example:
        source = Text(self.source[line][: self.room[0]], self.route.source)
        target = Text(self.target[line][: self.room[1]], self.route.target)
        return self.objective.example(source, target, rng)

    def longest(self, lines: Lines) -> tuple[Lengths, Lengths]:
        source = np.minimum(self.source.sizes[lines] - 1, self.room[0])
        target = np.minimum(self.target.sizes[lines] - 1, self.room[1])
        return self.objective.longest(source, target)

    def count_truncated(self) -> tuple[int, int]:
        """How many sources, and how many targets, are longer than their room."""
        counts = np.zeros(2, int)
        for first in range(0, len(self), LINES_AT_ONCE):
            lines = self.lines(np.arange(first, min(first + LINES_AT_ONCE, len(self))))
            lengths = np.stack([self.source.sizes[lines], self.target.sizes[lines]]) - 1
            counts += np.count_nonzero(lengths > np.array(self.room)[:, None], axis=1)
        return int(counts[0]), int(counts[1])

    @property
    def _available(self) -> int:
        return len(self.source) - len(self._skipped)

    @cached_property
    def _skipped(self) -> Lines:
        """For each line that is passed over, how many items come before it."""
        found = [np.empty(0, np.int64)]
        for first in range(0, 0 if self.keep_empty else len(self.source), LINES_AT_ONCE):
            block = slice(first, first + LINES_AT_ONCE)  # so that memory stays small
            shorter = np.minimum(self.source.sizes[block], self.target.sizes[block])
            found.append(first + np.flatnonzero(shorter == 1))  # the end symbol alone
        lines = np.concatenate(found)
        return lines - np.arange(len(lines))
