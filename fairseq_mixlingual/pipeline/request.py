"""What a user asks of the pipeline."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError, WrongTypeError
from fairseq_mixlingual.pipeline.instructions import check_instruction
from fairseq_mixlingual.pipeline.text_model import Search, TextModel
from fairseq_mixlingual.search.options import TEXT_CONTROLS, checked_options, checked_value

LONG = ("condense", "truncate")
_KINDS = {
    **dict.fromkeys(("objective", "source_lang", "target_lang", "long", "instruction"), str),
    **dict.fromkeys(("batch_size", "max_source_len"), int),
    **dict.fromkeys(("shortlist", "translate_first", "raw", "evidence", "check"), bool),
}


@dataclass(frozen=True)
class Request:
    """`Summarizer.summarize` describes the fields."""

    objective: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # of `SearchSettings`
    shortlist: bool = False
    batch_size: int = 32
    translator: TextModel | None = None
    translator_options: Mapping[str, Any] = field(default_factory=dict)
    translate_first: bool = False
    long: str | None = None
    max_source_len: int | None = None
    glossary: str | Path | Mapping[str, str] | None = None
    raw: bool = False
    instruction: str | None = None
    evidence: bool = False
    check: bool = False
    checker: str | Path | None = None
    encoder: str | Path | None = None
    device: str | None = None  # of those two models

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name in _KINDS and value is not each.default:
                object.__setattr__(
                    self, each.name, checked_value(each.name, value, _KINDS[each.name])
                )
        object.__setattr__(self, "options", checked_options(self.options))
        if self.batch_size < 1:
            raise InputError(f"--batch-size must be at least 1, not {self.batch_size}")
        if self.long not in (None, *LONG):
            raise InputError(f"--long is {' or '.join(LONG)}, not {self.long!r}")
        if self.long == "condense" and self.objective == "mt":
            raise InputError("--long condense is for summaries; leave it out to translate")
        if self.instruction is not None:
            check_instruction(self.instruction)
        if self.checker and not self.check:
            raise InputError("--checker needs --check")
        if self.encoder and not (self.evidence or self.check):
            raise InputError("--encoder needs --evidence or --check")
        if not isinstance(self.glossary, str | Path | Mapping | None):
            raise WrongTypeError("glossary must be a table's path, or a dict of terms")

    @property
    def condenses(self) -> bool:
        return self.long == "condense" or (self.long is None and not self.raw)

    @property
    def controls(self) -> dict[str, Any]:
        """The options that are about the text of the final output."""
        return {name: value for name, value in self.options.items() if name in TEXT_CONTROLS}

    @property
    def translator_search(self) -> Search:
        return Search(batch_size=self.batch_size).changed(**self.translator_options)

    @property
    def search(self) -> Search:
        """That of the main model, without the `controls`."""
        options = {name: value for name, value in self.options.items() if name not in TEXT_CONTROLS}
        return Search(
            frozenset(options.items()), self.batch_size, self.shortlist, self.max_source_len
        )
