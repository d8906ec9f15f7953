"""The folder of a run: its files, and whether a command may go on in it."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report import inputs
from fairseq_mixlingual.evaluation.report.comparison import Comparison
from fairseq_mixlingual.evaluation.report.comparison_tables import table_of
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.locks import locked
from fairseq_mixlingual.files.stored import read_json, reporting_damage
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.preparation.manifest import SPLITS, Manifest
from fairseq_mixlingual.preparation.source import Source
from fairseq_mixlingual.training.corpora import FIELDS, as_json, rows_of
from fairseq_mixlingual.training.recipe import Recipe

FORMAT = Format("run")
LOCK, FAIRSEQ_LOCK = ".lock", ".fairseq.lock"
WRITTEN = (
    *("run.json", "start.pt", "model.pt", "train.log", "test.jsonl", "scores.json", "report.html"),
    *("pretrained.pt", "pretraining.log"),
    *("data", "data-bin", "checkpoints", "pretraining", "outputs"),
)
BATCH_MULTIPLE = "--required-batch-size-multiple"
TRANSLATED, LABELLED = "translated", "labelled"  # they are written before the recipe can be chosen
# The start, the two models and three checkpoints, each with two moments, all in float32.
BYTES_A_PARAMETER = 4 * (3 + 3 * 3)


class StoredRun(msgspec.Struct):
    request: dict[str, Any]
    recipe: Recipe


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @contextmanager
    def locked(self) -> Iterator[None]:
        with locked(self / LOCK):
            with locked(self / FAIRSEQ_LOCK):  # it may still be saving, after a kill of its caller
                pass
            yield

    def record(self) -> StoredRun | None:
        """What an earlier command wrote here: its `request`, and the `recipe` that it chose."""
        path = self / "run.json"
        if not path.is_file():
            names = {each.name for each in self.path.iterdir()} if self.path.is_dir() else set()
            if (
                any(name[0] != "." for name in names - {TRANSLATED, LABELLED})
                or self.path.is_file()
            ):
                raise InputError(f"{self.path} holds something other than a run; name a new folder")
            return None
        with reporting_damage(f"{path} is damaged; name a new folder"):
            record = FORMAT.read(read_json(path), path)
            stored = msgspec.convert(record, StoredRun)
        if BATCH_MULTIPLE not in stored.recipe.flags:  # it was written when 1 was the default
            stored.recipe.flags.extend([BATCH_MULTIPLE, "1"])
        return stored

    def scores(self) -> dict[str, Any]:
        path = self / "scores.json"
        with reporting_damage(f"{path} is damaged; delete it, and run this again"):
            scores = read_json(path)
            if "verdict" not in scores and (scored := inputs.read_run(self.path)):
                scores |= scored[0].to_record()  # it is from before runs were judged
            table_of(Comparison.from_record(scores))
            msgspec.convert(
                [scores["verdict"]["usable"], scores["systems"]["model"]["lines"]], tuple[bool, int]
            )
        return scores

    @property
    def has_trained(self) -> bool:
        patterns = "checkpoints/*.pt", "pretraining/*.pt", "pretrained.pt", "model.pt"
        return any(any(self.path.glob(pattern)) for pattern in patterns)

    def resumable(self, request: dict[str, Any]) -> Recipe | None:
        """The earlier recipe, for the same request. Another may not replace a trained run."""
        if not (record := self.record()):
            return None
        changed = [name for name, value in request.items() if record.request.get(name) != value]
        if changed and self.has_trained:
            raise InputError(
                f"{self.path} was trained with other {changed[0]}; repeat its command to go on, "
                "or name a new folder"
            )
        return None if changed else record.recipe

    def begin(self, request: dict[str, Any], recipe: dict[str, Any]) -> None:
        """Clear what an attempt that never trained has left."""
        for name in ("data", "data-bin"):
            shutil.rmtree(self / name, ignore_errors=True)
        for name in ("start.pt", "train.log", "pretraining.log"):
            (self / name).unlink(missing_ok=True)
        with atomic_write(self / "run.json") as file:
            json.dump(
                {"format": FORMAT.version, "request": request, "recipe": recipe}, file, indent=1
            )

    def write_splits(self, sources: Mapping[str, Source]) -> None:
        (self / "data").mkdir(exist_ok=True)
        for split, source in sources.items():
            with atomic_write(self / f"data/{split}.jsonl") as file:
                file.writelines(as_json(row) for row in rows_of(source) if all(map(str.strip, row)))

    def with_written_splits(self, manifest: Manifest) -> Manifest:
        """Its first corpus is read from data/, as far as that has it."""
        main, *others = manifest.entries
        paths = {split: self / f"data/{split}.jsonl" for split in SPLITS}
        written = {split: Source(((p,),), FIELDS) for split, p in paths.items() if p.is_file()}
        if missing := [split for split in SPLITS[1:] if split not in written | main.sources]:
            raise InputError(f"{paths[missing[0]]} is missing; restore it, or name a new folder")
        main = replace(main, sources=main.sources | written)
        return replace(manifest, entries=[main, *others]).with_written_valid()

    def finish(self) -> None:
        """Delete what only going on needed. Checkpoints that the user's flags asked for stay."""
        (self / "start.pt").unlink(missing_ok=True)
        self.remove_checkpoints("checkpoints")

    def remove_checkpoints(self, stage: str) -> None:
        for name in ("checkpoint_last.pt", "checkpoint_best.pt"):
            (self / stage / name).unlink(missing_ok=True)
        with suppress(OSError):
            (self / stage).rmdir()

    def check_room(self, parameters: int) -> None:
        existing = next(
            each for each in (self.path, *self.path.absolute().parents) if each.exists()
        )
        written = sum(each.stat().st_size for each in self.path.glob("**/*.pt"))
        needed, free = parameters * BYTES_A_PARAMETER - written, shutil.disk_usage(existing).free
        if needed > free:
            raise InputError(
                f"{self.path}: the checkpoints need {needed / 1e6:,.0f} MB, but its disk has "
                f"{free / 1e6:,.0f} MB free; make room, or name a folder on another disk"
            )
