"""One binarized corpus: the folder DATA_BIN/KIND/LANGS/NAME."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from fairseq_mixlingual.databin.shard import Shard
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.stored import read_json, reporting_damage
from fairseq_mixlingual.files.versions import Format

# Each kind of corpus has one language for each of its sides.
SIDES = {
    "monolingual": ("source",),
    "parallel": ("source", "target"),
    "summaries": ("source", "target"),
}
FORMAT = Format("corpus")
RECORD = "corpus.json"
MAX_WEIGHT = 1_000_000_000
SHARD_NAME = re.compile(r"[\w-]+\.source-target\.(source|target)\.(bin|idx)")


class StoredCorpus(msgspec.Struct):
    vocabulary: str
    weight: Annotated[float, msgspec.Meta(gt=0, le=MAX_WEIGHT)]
    checksums: dict[Annotated[str, msgspec.Meta(pattern=rf"^{SHARD_NAME.pattern}\Z")], Any]


@dataclass(frozen=True)
class Corpus:
    folder: Path

    @classmethod
    def at(cls, data_bin: Path, kind: str, langs: tuple[str, ...], name: str) -> "Corpus":
        return cls(data_bin / kind / "-".join(langs) / name)

    def __str__(self) -> str:
        return "/".join(self.folder.parts[-3:])

    @property
    def kind(self) -> str:
        return self.folder.parts[-3]

    @property
    def langs(self) -> tuple[str, ...]:
        return tuple(self.folder.parts[-2].split("-"))

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def record(self) -> dict[str, Any] | None:
        """What `prepare` wrote about the corpus. A folder from fairseq-preprocess has none."""
        path = self.folder / RECORD
        if not path.is_file():
            return None
        with reporting_damage(f"{path} is damaged; prepare this corpus again"):
            record = FORMAT.read(read_json(path), path)
            msgspec.convert(record, StoredCorpus)
        if record.get("langs", list(self.langs)) != list(self.langs):
            raise InputError(
                f"{self.folder} was prepared as text in {record['langs']}; "
                "move it back, or prepare this corpus again"
            )
        return record

    @property
    def weight(self) -> float:
        """A factor on this corpus's share of each objective that uses it."""
        return self.record["weight"] if self.record else 1.0

    @property
    def splits(self) -> list[str]:
        """Those present, and those recorded: a lost file is an error, not a smaller corpus."""
        names = [path.name for path in self.folder.glob("*.source-*.*.[bi][id][nx]")]
        names += self.record["checksums"] if self.record else []
        return sorted({name.partition(".source-")[0] for name in names})

    def prefix(self, split: str, side: str) -> Path:
        """The path of a shard without its .bin or .idx, as fairseq-preprocess names it."""
        lone = self.folder / f"{split}.source-None.{side}"  # --only-source, and no -t
        return (
            lone
            if Path(f"{lone}.idx").exists()
            else lone.with_name(f"{split}.source-target.{side}")
        )

    def open(self, split: str) -> tuple[Shard, ...]:
        """A shard for each side. `integrity.verify` checks what is in them."""
        shards = tuple(Shard(self.prefix(split, side)) for side in SIDES[self.kind])
        source, target = shards[0], shards[-1]
        if len(source) != len(target):
            raise InputError(
                f"{target.bin} has {len(target):,} lines but {source.bin.name} has "
                f"{len(source):,}; they must pair line by line"
            )
        return shards
