"""What a model needs besides its weights. A checkpoint stores it under `task_state`."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

import msgspec
import numpy as np

from fairseq_mixlingual.checkpoints.privacy import without_folders
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.stored import Count
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.models.positions import position_rows
from fairseq_mixlingual.vocabulary.framing import INSTRUCTIONS, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

FORMAT = Format(
    "checkpoint",
    [lambda record: {**record, "search": {}, "network": None, "origin": {}, "command": []}],
)


class PublicConfig(TypedDict):
    model_type: str


class PublicNetwork(TypedDict):
    """What it takes to build a public model's network again, without the hub."""

    config: PublicConfig  # transformers' config.json
    ties: dict[str, str]  # each weight that is another's, with that one's name


class Origin(TypedDict, total=False):
    name: str
    revision: str
    licence: str


class StoredTask(msgspec.Struct):
    routes: list[Route]
    max_source_positions: Count
    shortlists: dict[str, str]
    search: dict[str, bool | int | float | str | list[str]]
    network: PublicNetwork | None
    origin: Origin
    command: list[str]
    pivot: str | None = None
    translates_every_word: bool = False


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
    pivot: str | None = None  # the language to summarize in, if translating too beat one step
    translates_every_word: bool = False  # whether its summaries kept none in the articles' script

    def model_type(self, arch: str = "mixlingual") -> str:
        """That of its family."""
        return self.network["config"]["model_type"] if self.network else arch.partition("_")[0]

    def position_rows(self, half: Literal["encoder", "decoder"]) -> int:
        """Those of a public model's table of positions. Other models have no such limit here."""
        return position_rows(self.network["config"] if self.network else {}, half)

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
            "pivot": self.pivot,
            "translates_every_word": self.translates_every_word,
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any] | None, where: object) -> "TaskState":
        if not stored or "routes" not in stored:
            raise InputError(f"{where} was not trained with `--task mixlingual` or `--task unilm`")
        record = FORMAT.read(stored, where)
        checked = msgspec.convert(record, StoredTask)
        if (
            checked.network
            and not {route.objective for route in checked.routes} <= INSTRUCTIONS.keys()
        ):
            raise ValueError("an unknown objective")
        return cls(
            Vocabulary.from_dict(record["vocabulary"], where),
            checked.routes,
            checked.max_source_positions,
            {lang: _from_bits(bits) for lang, bits in checked.shortlists.items()},
            checked.search,
            record["network"],
            msgspec.to_builtins(checked.origin),
            checked.command,
            checked.pivot,
            checked.translates_every_word,
        )


def _to_bits(ids: Tokens) -> str:
    return base64.b64encode(np.packbits(np.bincount(ids) > 0).tobytes()).decode()


def _from_bits(text: str) -> Tokens:
    return np.flatnonzero(np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8)))
