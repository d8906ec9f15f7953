"""How a model is told the objective and the languages: in training, the search and exports."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.text.languages import english_name
from fairseq_mixlingual.vocabulary.conventions import SOURCE, TARGET, Conventions
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

# A new objective takes one of the spare `symbols.TASK_TAGS`, and a few words for public models.
TAGS = {name: f"<{name}>" for name in ("mlm", "dae", "ms", "cmlm", "mt", "cls")}
INSTRUCTIONS = {
    "mlm": "fill in:",
    "dae": "restore:",
    "ms": "summarize:",  # T5's own, as is the one for mt
    "cmlm": "fill in both:",
    "mt": "translate {source} to {target}:",
    "cls": "summarize {source} to {target}:",
}
BARE = "bare"  # in place of an objective: a public model gets its symbols, and no instruction


class Route(NamedTuple):
    """An objective with its two languages."""

    objective: str
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.objective} {self.source}-{self.target}"


def instruction(route: Route) -> str:
    names = {"source": english_name(route.source), "target": english_name(route.target)}
    return INSTRUCTIONS[route.objective].format(**names)


class Frame(NamedTuple):
    """The ids around a source, and before its output."""

    before: list[int]
    after: list[int]
    prompt: list[int]  # given to the decoder, and never predicted
    prefix: str = ""  # the part of `before` that a user of transformers types

    @property
    def overhead(self) -> int:
        """The source positions that are not text."""
        return len(self.before) + len(self.after)

    def max_text_length(self, positions: int) -> int:
        """How many of a source's positions are left for its text."""
        if positions < self.overhead + 3:  # a cmlm example has two texts and a symbol between
            raise InputError(
                f"{positions} source positions leave no room for text beside this model's "
                f"{self.overhead} symbols; raise --max-source-positions"
            )
        return positions - self.overhead


@dataclass(frozen=True)
class Framing(ABC):
    vocabulary: Vocabulary
    _frames: dict[Route, Frame] = field(default_factory=dict, repr=False, compare=False)

    def __call__(self, route: Route) -> Frame:
        if route not in self._frames:
            self._frames[route] = self._frame(route)
        return self._frames[route]

    @abstractmethod
    def _frame(self, route: Route) -> Frame: ...


class TagFraming(Framing):
    """Xu et al.: the decoder starts with the objective's tag and the target language's."""

    def _frame(self, route: Route) -> Frame:
        vocabulary = self.vocabulary
        tags = [vocabulary.index(TAGS[route.objective]), vocabulary.language_tag(route.target)]
        return Frame([], [vocabulary.eos], tags)


class SegmentFraming(Framing):
    """UniLM: the language's tag is added to each target position, and a mask sets the objective."""

    def _frame(self, route: Route) -> Frame:
        return Frame([], [self.vocabulary.eos], [self.vocabulary.language_tag(route.target)])


@dataclass(frozen=True)
class PublicFraming(Framing):
    """The model's own symbols and codes, and an instruction for all but its own objective."""

    conventions: Conventions = field(kw_only=True)

    def _frame(self, route: Route) -> Frame:
        vocabulary, conventions = self.vocabulary, self.conventions

        def ids(template: list[str]) -> list[int]:
            langs = {SOURCE: route.source, TARGET: route.target}
            names = (self._code(langs[each]) if each in langs else each for each in template)
            return [vocabulary.index(name) for name in names]

        before = ids(conventions.before)
        typed = f"{self._code(route.target)} " if TARGET in conventions.before else ""
        if route.objective != BARE and not conventions.is_native(*route):
            words = instruction(route)
            before += vocabulary.encode(words + conventions.joint.strip(" "), route.source).tolist()
            typed += words + conventions.joint
        return Frame(before, ids(conventions.after), ids(conventions.prompt), typed)

    def _code(self, lang: str) -> str:
        code = self.conventions.code(lang)
        if code not in self.vocabulary:
            raise InputError(
                f"this model has no code for the language {lang!r}; choose from "
                f"{', '.join(self.conventions.codes)}, or see `mixlingual add-language`"
            )
        return code


def framing_of(vocabulary: Vocabulary) -> Framing:
    """The framing of any encoder-decoder that has this vocabulary."""
    if vocabulary.conventions:
        return PublicFraming(vocabulary, conventions=vocabulary.conventions)
    return TagFraming(vocabulary)
