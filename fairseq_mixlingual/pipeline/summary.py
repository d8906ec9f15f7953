"""What the pipeline gives for a text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fairseq_mixlingual.evidence.evidence import Evidence
from fairseq_mixlingual.search.hypotheses import Candidate


@dataclass(frozen=True)
class Problem:
    """Why a summary, or a part of one, is missing. docs/start/summarizing.md lists the kinds."""

    kind: str
    message: str


@dataclass(frozen=True)
class Summary:
    """A text's summary. If it could not be summarized rightly, `text` is empty."""

    text: str = ""
    source_lang: str | None = None  # as it was named or identified
    pivot: str | None = None  # where two steps made the summary, what the first gave the second
    problems: list[Problem] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)  # best first, as many as `nbest`
    evidence: list[Evidence] = field(default_factory=list)  # for each sentence, if it was asked for
    target_lang: str | None = None

    @property
    def is_withheld(self) -> bool:
        return bool(self.problems) and not self.text

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Summary":
        """From what `dataclasses.asdict` made of one."""
        return cls(
            record["text"],
            record["source_lang"],
            record["pivot"],
            [Problem(**each) for each in record["problems"]],
            [Candidate(*each) for each in record["candidates"]],
            [Evidence.from_record(each) for each in record["evidence"]],
            record["target_lang"],
        )


@dataclass(frozen=True)
class Draft:
    """What a step wrote. One with `faults` must not reach the user as it is."""

    text: str
    score: float = 0.0
    faults: tuple[Problem, ...] = ()
    notes: tuple[Problem, ...] = ()  # what the user should know of a sound text
    pivot: str | None = None
    translations: tuple[tuple[str, str], ...] = ()  # its sentences, each after its original
