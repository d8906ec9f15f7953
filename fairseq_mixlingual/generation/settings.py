"""The settings of a search. Exported models use them too, so this module does not import torch."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, Literal

from fairseq_mixlingual.errors import InputError, WrongTypeError

PIECES_A_WORD = 4  # as many as a word or a character is likely to need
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
# The settings that are about the text of an output, whatever its pieces.
TEXT_CONTROLS = ("min_words", "max_words", "prefix", "require", "forbid", "keep_language")


def option(default: Any, help: str, kind: type | None = None) -> Any:
    """A setting that users may change. It becomes a flag of `summarize`, and a keyword."""
    return field(default=default, metadata={"help": help, "kind": kind or type(default)})


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class SearchSettings:
    """`min_len` and `max_len` count pieces of text: no tags, and no end symbol."""

    beam: int = option(6, "hypotheses kept at each step (6; for UniLM, 5)")
    min_len: int = option(1, "fewest pieces in an output (1)")
    max_len: int = option(200, "most pieces in an output (200)")
    lenpen: float = option(1.0, "length penalty; a higher one favours longer output (1)")
    no_repeat_ngram_size: int = option(0, "never repeat so many pieces in a row (0; for UniLM, 3)")
    repetition_penalty: float = option(1.0, "above 1, a piece is less likely to come again (1)")

    min_words: int = option(0, "fewest words; characters in a language without spaces")
    max_words: int | None = option(None, "most words, or characters, with a proper ending", int)
    prefix: str = option("", "start each summary with this text")
    require: Sequence[str] = option((), "a term that each summary must have; repeatable")
    forbid: Sequence[str] = option((), "a term that no summary may have, in any case; repeatable")
    keep_language: bool = option(False, "keep to the target's script and pieces, but for names")

    nbest: int = option(1, "give so many candidates, in JSON Lines output (1)")
    consensus: bool = option(False, "choose the hypothesis that shares most words with the others")
    sampling: bool = option(False, "draw each piece at random, by the model's probabilities")
    top_k: int = option(0, "draw among only so many of the likeliest pieces")
    top_p: float = option(1.0, "draw among the fewest pieces that have this probability")
    temperature: float = option(1.0, "above 1, probabilities are more even (1)")
    seed: int = option(1, "with the text, it decides a sample (1)")

    ordered: bool = False  # whether required terms must come in their order
    whole_ending: bool = False  # whether an output ends with a clause, rather than at `max_len`
    is_max_len_given: bool = False  # otherwise it gives way to the position table
    stretched_len: int = 0  # replaces a smaller `max_len`, as far as the position table allows
    max_len_per_source_token: float = 0.0
    length_offset: int = 0  # see `penalty`

    # The rest make the search agree with the library that a model comes from. docs/summarizing.md
    # sets the two conventions side by side.
    convention: Literal["fairseq", "transformers"] = "fairseq"
    early_stopping: bool | Literal["never"] = True  # see `search.Finished`
    at_max_len: Literal["end", "free end", "cut"] = "end"  # a free end costs no probability
    suppressed: Sequence[str] = ()  # symbols that are never output
    renormalize: bool = False  # whether a forbidden token's probability goes to the others

    def __post_init__(self) -> None:
        for name, (least, most) in RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                bound = f"at most {most}" if value > most else f"at least {least}"
                raise InputError(f"{name} must be {bound}, not {value}")
        if not 0 <= self.max_len_per_source_token <= 100:
            raise InputError(
                f"--max-len-a must be from 0 to 100, not {self.max_len_per_source_token}"
            )
        if self.min_len > self.max_len and not self.max_len_per_source_token:
            raise InputError(f"min_len {self.min_len} is over max_len {self.max_len}")
        if self.max_words and self.min_words > self.max_words:
            raise InputError(f"min_words {self.min_words} is over max_words {self.max_words}")
        if (self.top_k or self.top_p < 1) and not self.sampling:
            raise InputError("--top-k and --top-p limit a sample; add --sampling")
        if self.consensus and (self.nbest if self.sampling else self.beam) < 3:
            raise InputError(
                "--consensus needs three hypotheses; raise --beam, or --nbest for samples"
            )
        if self.nbest > self.beam and not self.sampling:
            raise InputError(f"--nbest {self.nbest} is over --beam {self.beam}; raise the beam")

    @property
    def reads_text(self) -> bool:
        """Whether the search has to decode its hypotheses as it goes."""
        return self.whole_ending or bool(self.in_use(TEXT_CONTROLS))

    def in_use(self, names: Sequence[str]) -> list[str]:
        """Those of the options that are not at their defaults."""
        return [name for name in names if getattr(self, name) != OPTIONS[name].default]

    def penalty(self, length: int) -> float:
        """What a log-probability is divided by: fairseq's at offset 0, and UniLM's at 5."""
        return ((self.length_offset + length) / (self.length_offset + 1)) ** self.lenpen

    def overridden(self, **options: Any) -> "SearchSettings":
        """With a user's options. None keeps a default, and a default length gives way."""
        given = checked_options(options)
        if given.get("nbest", 1) > self.beam and not given.get("sampling"):
            given.setdefault("beam", min(given["nbest"], RANGES["beam"][1]))
        if "max_len" in given:
            given["is_max_len_given"] = True
        else:
            words = max(given.get("min_words", 0), given.get("max_words", 0))
            demanded = "".join([given.get("prefix", ""), *given.get("require", ())])
            given["stretched_len"] = max(PIECES_A_WORD * words, 2 * len(demanded.encode()))
        if self.convention == "transformers":  # its own lengths are ones that the user never saw
            least = min(self.min_len, given.get("max_len", self.min_len))
            given.setdefault("min_len", min(least, max(given.get("max_words", 2 * least), 0) // 2))
            given.setdefault("max_len", max(self.max_len, given["min_len"]))
        return replace(self, **given)


OPTIONS = {each.name: each for each in fields(SearchSettings) if each.metadata}
MIXLINGUAL_SEARCH = SearchSettings()
UNILM_SEARCH = SearchSettings(beam=5, no_repeat_ngram_size=3, length_offset=5)
TRANSFORMERS_SEARCH = SearchSettings(
    beam=1, min_len=0, convention="transformers", early_stopping=False, at_max_len="cut"
)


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
