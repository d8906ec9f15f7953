"""The one interface between the pipeline and any kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.text.words import split_words
from fairseq_mixlingual.vocabulary.framing import Route


@dataclass(frozen=True)
class Search:
    """How to search. Prompts with equal searches share batches."""

    options: frozenset[tuple[str, Any]] = frozenset()  # those of `SearchSettings` that were set
    batch_size: int = 32
    shortlist: bool = False
    max_source_len: int | None = None
    whole_ending: bool = False  # at the limit on length, end where a clause does
    faults: tuple[str, ...] = ()  # the kinds that earlier tries had, for a model that takes orders

    def get(self, name: str, default: Any = None) -> Any:
        return dict(self.options).get(name, default)

    def changed(self, **options: Any) -> "Search":
        """None takes an option back to the model's default."""
        merged = dict(self.options) | options
        kept = ((name, value) for name, value in merged.items() if value is not None)
        return replace(self, options=frozenset(kept))


class Prompt(NamedTuple):
    text: str
    search: Search
    terms: tuple[str, ...] = ()  # that the output must have


class Output(NamedTuple):
    text: str
    with_gaps: str  # what is checked: with a `GAP` for a lost character, and without any chatter
    score: float = 0.0
    is_cut: bool = False  # whether a limit stopped it
    problem: Problem | None = None  # one that only the model can tell, such as a refusal
    mean_log_prob: float | None = None  # of its pieces


class TextModel(ABC):
    """It maps texts to candidates. The defaults here suit a model that shows nothing of itself."""

    name: str
    routes: Sequence[Route]  # those that it was trained on
    supports: frozenset[str] = frozenset()  # the names of the options that it can apply
    parameters: int = 0  # a measure of the work that a text takes
    is_published: bool = False  # whether others trained it, on ordinary prose
    follows_instructions: bool = False  # whether it is asked in words, as a chat model is
    pivot: str | None = None  # the language to summarize in, where it does better in two steps
    translates_every_word: bool = False  # whether a word in the source's script counts as a fault
    instruction: str | None = None  # the user's own, for the objectives of `instructed`
    instructed: Collection[str] = ()

    @property
    @abstractmethod
    def identity(self) -> str | list[str]:
        """It differs between models, so that stopped work goes on only with the same one."""

    @abstractmethod
    def generate(self, route: Route, prompts: Sequence[Prompt]) -> list[list[Output]]:
        """Each prompt's outputs, best first. There are none if its controls cannot all hold."""

    @property
    def languages(self) -> list[str]:
        """Those that it is known to know. None are listed if it may know any."""
        return []

    @property
    def invents_below(self) -> float | None:
        """The `mean_log_prob` under which its translations are known to be made up."""
        return None

    def spelling_of(self, lang: str) -> str | None:
        """Its own code for a language, or None if it cannot be asked for that one."""
        return lang

    def settings(self, search: Search) -> SearchSettings:
        """Its own settings, with those that the search sets."""
        return SearchSettings(beam=1).overridden(**dict(search.options))

    def check(self, route: Route, search: Search) -> None:  # noqa: B027
        """Refuse a search that could work for no text."""

    def size(self, text: str, lang: str) -> int:
        """The text's length in the unit of `max_input_length` and of the limits on length."""
        return len(split_words(text, lang))

    def max_input_length(self, route: Route, search: Search) -> int:
        """How much of a text it reads."""
        return 2**31

    def with_instruction(self, instruction: str, objective: str | None) -> "TextModel":
        """A copy that gets these words around each text. The user vouches for what they ask."""
        changed = copy(self)
        changed.instruction, changed.instructed = (
            instruction,
            ("mt",) if objective == "mt" else ("ms", "cls"),
        )
        names_target = "{target_language}" in instruction or objective == "cls"
        can_cross = names_target or self.is_told_the_target
        new = [name for name in changed.instructed if name != "cls" or can_cross]
        changed.routes = [*self.routes, *(Route(name, ANY, ANY) for name in new)]
        return changed

    def instruction_for(self, route: Route) -> str | None:
        return self.instruction if route.objective in self.instructed else None

    @property
    def is_told_the_target(self) -> bool:
        """Whether a symbol of its own chooses the language that it writes."""
        return False

    def keep_replies(self, path: Path) -> None:  # noqa: B027
        """If its outputs cost money, keep each in this file, and ask for none twice."""

    def report(self) -> None:  # noqa: B027
        """Say what its work has cost."""

    def as_read(self, text: str, lang: str) -> str:
        """The text as it comes back from the model's tokenizer, with a `GAP` for what is lost."""
        return text


class Step(NamedTuple):
    """One route of one model."""

    model: TextModel
    route: Route
