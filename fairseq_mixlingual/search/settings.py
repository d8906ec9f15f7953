"""What decides a search: the user's options, controls on the text, and a family's conventions."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.search.options import (
    OPTIONS,
    RANGES,
    TEXT_CONTROLS,
    SearchOptions,
    TextControls,
    checked_options,
)

PIECES_A_WORD = 4  # as many as a word or a character is likely to need


@dataclass(frozen=True)
class SearchConventions:
    """They make the search agree with the library that a model comes from."""

    library: Literal["fairseq", "transformers"] = "fairseq"
    length_offset: int = 0  # see `SearchSettings.penalty`
    early_stopping: bool | Literal["never"] = True  # see `beam_search.Finished`
    at_max_len: Literal["end", "free end", "cut"] = "end"  # a free end costs no probability
    suppressed: Sequence[str] = ()  # symbols that are never output
    other_ends: Sequence[str] = ()  # symbols that end an output as the end symbol does
    renormalize: bool = False  # whether a forbidden token's probability goes to the others


@dataclass(frozen=True)
class SearchSettings(SearchOptions):
    controls: TextControls = TextControls()  # noqa: RUF009 (it is frozen)
    conventions: SearchConventions = SearchConventions()

    is_max_len_given: bool = False  # otherwise it gives way to the position table
    stretched_len: int = 0  # replaces a smaller `max_len`, as far as the position table allows
    max_len_per_source_token: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.max_len_per_source_token <= 100:
            raise InputError(
                f"--max-len-a must be from 0 to 100, not {self.max_len_per_source_token}"
            )
        if self.min_len > self.max_len and not self.max_len_per_source_token:
            raise InputError(f"--min-len {self.min_len} is over --max-len {self.max_len}")

    def changed(self, **values: Any) -> "SearchSettings":
        """Each value goes to the part that has its name. A later release's names are ignored."""

        def values_of(part: Any) -> dict[str, Any]:
            names = {each.name for each in fields(part)} - {"controls", "conventions"}
            return {name: values[name] for name in names & values.keys()}

        return replace(
            self,
            **values_of(self),
            controls=replace(self.controls, **values_of(self.controls)),
            conventions=replace(self.conventions, **values_of(self.conventions)),
        )

    def in_use(self, names: Sequence[str]) -> list[str]:
        """Those of the options that are not at their defaults."""
        return [
            name
            for name in names
            if getattr(self.controls if name in TEXT_CONTROLS else self, name)
            != OPTIONS[name].default
        ]

    def penalty(self, length: int) -> float:
        """What a log-probability is divided by: fairseq's at offset 0, and UniLM's at 5."""
        offset = self.conventions.length_offset
        return ((offset + length) / (offset + 1)) ** self.lenpen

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
        if self.conventions.library == "transformers":  # the user never saw its lengths
            least = min(self.min_len, given.get("max_len", self.min_len))
            given.setdefault("min_len", min(least, max(given.get("max_words", 2 * least), 0) // 2))
            given.setdefault("max_len", max(self.max_len, given["min_len"]))
        return self.changed(**given)
