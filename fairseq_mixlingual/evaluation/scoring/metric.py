"""What every metric beside ROUGE gives."""

from collections.abc import Sequence
from typing import Protocol

Parts = dict[str, float]  # of one line's score, from 0 to 100; the first is the score itself
Scores = dict[str, list[Parts]]  # for each of a metric's names, every line's parts


class Metric(Protocol):
    @property
    def signature(self) -> str: ...

    def score_lines(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        """`references` holds a list for each hypothesis."""
