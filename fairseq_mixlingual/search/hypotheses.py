"""What a search is given beside a source, and what it gives back."""

from collections.abc import Sequence
from typing import NamedTuple


class SourceConstraints(NamedTuple):
    """What one source asks of its output, on top of the settings."""

    terms: Sequence[str] = ()  # required
    names: Sequence[str] = ()  # that `keep_language` lets it copy
    prefix: Sequence[int] = ()


class Hypothesis(NamedTuple):
    tokens: list[int]  # the last is the end symbol, unless the output was cut
    log_probs: list[float]  # of each token, if the engine tells them
    score: float
    is_cut: bool = False  # whether it is as long as the limit allows

    def marked_if_cut(self, limit: int, end: int) -> "Hypothesis":
        return self._replace(is_cut=len(self.tokens) - (self.tokens[-1:] == [end]) >= limit)


class Candidate(NamedTuple):
    """A summary, and the score that the search ranked it by."""

    text: str
    score: float
