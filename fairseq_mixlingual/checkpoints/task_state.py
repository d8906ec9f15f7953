"""What a model needs besides its weights. A checkpoint stores it under `task_state`."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairseq_mixlingual.checkpoints.privacy import without_folders
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.stored import expect, is_count
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.vocabulary.framing import INSTRUCTIONS, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

FORMAT = Format(
    "checkpoint",
    [lambda record: {**record, "search": {}, "network": None, "origin": {}, "command": []}],
)
FORM = {
    "routes": [[str]],
    "max_source_positions": is_count,
    "shortlists": {str: str},
    "search": {str: bool | int | float | str | list | tuple},
    "network": dict | None,
    "origin": {str: str},
    "command": [str],
}
NETWORK_FORM = {"config": {"model_type": str}, "ties": {str: str}}


@dataclass(frozen=True)
class TaskState:
    vocabulary: Vocabulary
    routes: list[Route]  # those of the run that wrote it
    max_source_positions: int
    shortlists: Mapping[str, Tokens]  # for each language, the ids that its text mostly consists of
    search: Mapping[str, Any] = field(default_factory=dict)  # where it differs from its family's
    network: Mapping[str, Any] | None = None  # of a public model: a `PublicNetwork`
    origin: Mapping[str, str] = field(default_factory=dict)  # its name, revision and licence
    command: Sequence[str] = ()  # the words of the command that trained it

    def shortlist(self, lang: str) -> Tokens:
        """The ids to choose output from, in order. The end symbol is among them."""
        if lang not in self.shortlists:
            raise InputError(f"this model has seen no text in {lang}; leave out the shortlist")
        return np.union1d(self.shortlists[lang], [self.vocabulary.eos])

    def to_dict(self) -> dict[str, Any]:
        """Models get shared, so this names none of the user's folders."""
        return {
            "format": FORMAT.version,
            "vocabulary": self.vocabulary.to_dict(),
            "routes": [list(route) for route in self.routes],
            "max_source_positions": self.max_source_positions,
            "shortlists": {lang: _to_bits(ids) for lang, ids in self.shortlists.items()},
            "search": dict(self.search),
            "network": self.network and dict(self.network),
            "origin": without_folders(self.origin),
            "command": without_folders(list(self.command)),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any] | None, where: object) -> "TaskState":
        if not stored or "routes" not in stored:
            raise InputError(f"{where} was not trained with `--task mixlingual` or `--task unilm`")
        record = FORMAT.read(stored, where)
        expect(record, FORM)
        if record["network"] is not None:
            expect(record["network"], NETWORK_FORM)
            expect(record["routes"], [lambda route: route[0] in INSTRUCTIONS])
        return cls(
            Vocabulary.from_dict(record["vocabulary"], where),
            [Route(*route) for route in record["routes"]],
            record["max_source_positions"],
            {lang: _from_bits(bits) for lang, bits in record["shortlists"].items()},
            *(record[key] for key in ("search", "network", "origin", "command")),
        )


def _to_bits(ids: Tokens) -> str:
    return base64.b64encode(np.packbits(np.bincount(ids) > 0).tobytes()).decode()


def _from_bits(text: str) -> Tokens:
    return np.flatnonzero(np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8)))
