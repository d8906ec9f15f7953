"""A loaded model, as the search of either library offers it."""

from collections.abc import Sequence
from typing import Protocol

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.search.hypotheses import Hypothesis, SourceConstraints
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Framing, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class Searcher(Protocol):
    def __call__(
        self,
        sources: list[Tokens],
        constraints: Sequence[SourceConstraints] = (),
        batch_size: int = 32,
    ) -> list[list[Hypothesis]]:
        """The outputs of each source, best first. An empty source gets an empty output."""


class Engine(Protocol):
    task: TaskState
    framing: Framing
    defaults: SearchSettings
    supports: frozenset[str]  # the names of the settings that it can apply
    parameters: int

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Searcher: ...
