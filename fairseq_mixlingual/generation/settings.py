"""The settings of a search. Exported models use them too, so this module does not import torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from fairseq_mixlingual.errors import InputError

DEFAULT_MAX_LEN = 200


def option(default: Any, help: str) -> Any:
    """A setting that users may change. It becomes a flag of `summarize`, and a keyword."""
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class SearchSettings:
    """Lengths count pieces of text: no tags, and no end symbol."""

    beam: int = option(6, "hypotheses kept at each step (6; for UniLM, 5)")
    min_len: int = option(1, "fewest pieces in an output (1)")
    max_len: int = option(DEFAULT_MAX_LEN, "most pieces in an output (200)")
    lenpen: float = option(1.0, "length penalty; a higher one favours longer output (1)")
    no_repeat_ngram_size: int = option(0, "never repeat so many pieces in a row (0; for UniLM, 3)")
    repetition_penalty: float = option(1.0, "above 1, a piece is less likely to come again (1)")

    max_len_per_source_token: float = 0.0
    temperature: float = 1.0
    length_offset: int = 0  # see `penalty`

    # The rest make the search agree with the library that a model comes from. docs/summarizing.md
    # sets the two conventions side by side.
    convention: Literal["fairseq", "transformers"] = "fairseq"
    early_stopping: bool | Literal["never"] = True  # see `search.Finished`
    at_max_len: Literal["end", "free end", "cut"] = "end"  # a free end costs no probability
    suppressed: Sequence[str] = ()  # symbols that are never output
    renormalize: bool = False  # whether a forbidden token's probability goes to the others

    def __post_init__(self) -> None:
        least = {"beam": 1, "min_len": 0, "max_len": 0, "no_repeat_ngram_size": 0}
        for name, bound in least.items():
            if getattr(self, name) < bound:
                raise InputError(f"{name} must be at least {bound}, not {getattr(self, name)}")
        if self.min_len > self.max_len and not self.max_len_per_source_token:
            raise InputError(f"min_len {self.min_len} is over max_len {self.max_len}")
        if not (self.temperature > 0 and math.isfinite(self.lenpen)):
            raise InputError("temperature must be above 0, and lenpen a finite number")
        if not 0 < self.repetition_penalty < math.inf:
            raise InputError(f"repetition_penalty must be above 0, not {self.repetition_penalty}")

    def penalty(self, length: int) -> float:
        """What a log-probability is divided by: fairseq's at offset 0, and UniLM's at 5."""
        return ((self.length_offset + length) / (self.length_offset + 1)) ** self.lenpen

    def overridden(self, **options: Any) -> "SearchSettings":
        """With a user's options. None keeps a default, and a default length gives way."""
        if unknown := options.keys() - OPTIONS.keys():
            raise TypeError(f"unknown setting {unknown.pop()!r}; choose from {', '.join(OPTIONS)}")
        given = {name: value for name, value in options.items() if value is not None}
        if self.convention == "transformers":  # its own lengths are ones that the user never saw
            given.setdefault("min_len", min(self.min_len, given.get("max_len", self.min_len)))
            given.setdefault("max_len", max(self.max_len, given["min_len"]))
        return replace(self, **given)


OPTIONS = {each.name: each for each in fields(SearchSettings) if each.metadata}
MIXLINGUAL_SEARCH = SearchSettings()
UNILM_SEARCH = SearchSettings(beam=5, no_repeat_ngram_size=3, length_offset=5)
TRANSFORMERS_SEARCH = SearchSettings(
    beam=1, min_len=0, convention="transformers", early_stopping=False, at_max_len="cut"
)
