"""What a user may ask of a search. Exports take it too, so this module does not import torch."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from fairseq_mixlingual.errors import InputError, WrongTypeError

PRECISIONS = ("float32", "bf16", "int8")
RANGES = {
    "beam": (1, 1024),
    "nbest": (1, 1024),
    "min_len": (0, 100_000),
    "max_len": (0, 100_000),
    "min_words": (0, 25_000),
    "max_words": (1, 25_000),
    "lenpen": (-50, 50),
    "no_repeat_ngram_size": (0, 100_000),
    "repetition_penalty": (0.001, 1000),
    "temperature": (0.001, 1000),
    "top_k": (0, math.inf),
    "top_p": (0.001, 1),
    "seed": (0, 2**63),
}


def option(default: Any, help: str, kind: type | None = None) -> Any:
    """A setting that users may change. It becomes a flag of `summarize`, and a keyword."""
    return field(default=default, metadata={"help": help, "kind": kind or type(default)})


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class SearchOptions:
    """`min_len` and `max_len` count pieces of text: no tags, and no end symbol."""

    beam: int = option(6, "hypotheses kept at each step (6; for UniLM, 5)")
    min_len: int = option(1, "fewest pieces in an output (1)")
    max_len: int = option(200, "most pieces in an output (200)")
    lenpen: float = option(1.0, "length penalty; a higher one favours longer output (1)")
    no_repeat_ngram_size: int = option(0, "never repeat so many pieces in a row (0; for UniLM, 3)")
    repetition_penalty: float = option(1.0, "above 1, a piece is less likely to come again (1)")

    nbest: int = option(1, "give so many candidates, in JSON Lines output (1)")
    consensus: bool = option(False, "choose the hypothesis that shares most words with the others")
    sampling: bool = option(False, "draw each piece at random, by the model's probabilities")
    top_k: int = option(0, "draw among only so many of the likeliest pieces")
    top_p: float = option(1.0, "draw among the fewest pieces that have this probability")
    temperature: float = option(1.0, "above 1, probabilities are more even (1)")
    seed: int = option(1, "with the text, it decides a sample (1)")

    def __post_init__(self) -> None:
        _check_ranges(self)
        if (self.top_k or self.top_p < 1) and not self.sampling:
            raise InputError("--top-k and --top-p limit a sample; add --sampling")
        if self.consensus and (self.nbest if self.sampling else self.beam) < 3:
            raise InputError(
                "--consensus needs three hypotheses; raise --beam, or --nbest for samples"
            )
        if self.nbest > self.beam and not self.sampling:
            raise InputError(f"--nbest {self.nbest} is over --beam {self.beam}; raise the beam")


@dataclass(frozen=True)
class TextControls:
    """What the text of an output must obey, whatever its pieces."""

    min_words: int = option(0, "fewest words; characters in a language without spaces")
    max_words: int | None = option(None, "most words, or characters, with a proper ending", int)
    prefix: str = option("", "start each summary with this text")
    require: Sequence[str] = option((), "a term that each summary must have; repeatable")
    forbid: Sequence[str] = option((), "a term that no summary may have, in any case; repeatable")
    keep_language: bool = option(False, "keep to the target's script and pieces, but for names")

    ordered: bool = False  # whether required terms must come in their order
    whole_ending: bool = False  # whether an output ends with a clause, rather than at `max_len`

    def __post_init__(self) -> None:
        _check_ranges(self)
        if self.max_words and self.min_words > self.max_words:
            raise InputError(f"--min-words {self.min_words} is over --max-words {self.max_words}")

    @property
    def needs_text(self) -> bool:
        """Whether the search has to decode its hypotheses as it goes. A prefix alone does not."""
        return replace(self, prefix="", ordered=False) != TextControls()


TEXT_CONTROLS = tuple(each.name for each in fields(TextControls) if each.metadata)
OPTIONS = {
    each.name: each for each in (*fields(SearchOptions), *fields(TextControls)) if each.metadata
}


def _check_ranges(options: object) -> None:
    for name, (least, most) in RANGES.items():
        value = getattr(options, name, None)
        if value is not None and not least <= value <= most:
            bound = f"at most {most}" if value > most else f"at least {least}"
            raise InputError(f"{flag_of(name)} must be {bound}, not {value}")


def checked_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not None, each as a value of its own type."""
    if unknown := sorted(options.keys() - OPTIONS.keys()):
        raise WrongTypeError(f"unknown setting {unknown[0]!r}; choose from {', '.join(OPTIONS)}")
    return {
        name: checked_value(name, value, OPTIONS[name].metadata["kind"])
        for name, value in options.items()
        if value is not None
    }


def checked_value(name: str, value: Any, kind: type) -> Any:
    """`kind` is bool, int, float, str, or tuple for one string or several."""
    if kind is tuple:
        terms = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(checked_value(name, term, str) for term in terms)
    accepted, described = {
        bool: (Integral, "True or False"),
        int: (Integral, "a whole number"),
        float: (Real, "a number"),
        str: (str, "a string"),
    }[kind]
    if not isinstance(value, accepted):
        raise WrongTypeError(f"{name} must be {described}, not {value!r:.40}")
    if isinstance(value, str) and any("\ud800" <= each <= "\udfff" for each in value):
        raise InputError(f"{name} has half of a character (a lone surrogate); remove it")
    return kind(value)
