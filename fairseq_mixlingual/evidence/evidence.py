"""What is known of one sentence of a summary."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

NOT_FOUND = "nothing like it was found in the text"


@dataclass(frozen=True)
class Source:
    """A sentence of a text, which is `text[start:end]`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Evidence:
    sentence: str
    sources: list[Source] = field(default_factory=list)  # the closest first
    support: float | None = None  # from 0 to 1, if it was checked
    supported: bool | None = None
    reason: str | None = None  # why it is not supported

    def to_record(self, place_at: Callable[[int], Mapping[str, float]]) -> dict[str, Any]:
        """`place_at` gives the page or the time of an offset."""
        record = {name: value for name, value in asdict(self).items() if value is not None}
        record["sources"] = [{**asdict(each), **place_at(each.start)} for each in self.sources]
        return record

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Evidence":
        """From what `dataclasses.asdict` made of one."""
        return cls(**{**record, "sources": [Source(**each) for each in record["sources"]]})


def supported_share(evidence: Sequence[Evidence]) -> float:
    """Of a summary's sentences, from 0 to 1. An empty summary has 0."""
    return sum(bool(each.supported) for each in evidence) / max(len(evidence), 1)
