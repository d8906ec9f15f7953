"""The folder of a run: its files, and whether a command may go on in it."""

import fcntl
import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report import inputs
from fairseq_mixlingual.evaluation.report.comparison import Comparison
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.stored import expect, is_count, read_json, reporting_damage
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.preparation.manifest import SPLITS, Manifest
from fairseq_mixlingual.preparation.source import Source
from fairseq_mixlingual.training.corpora import FIELDS, as_json, rows_of

logger = logging.getLogger(__name__)

FORMAT = Format("run")
FORM = {
    "request": dict,
    "recipe": {
        "flags": [lambda word: b"\0" not in os.fsencode(word)],
        "vocab_size": lambda size: size is None or is_count(size),
        "max_len": is_count,
        "parameters": is_count,
    },
}
_SYSTEM_FORM = {
    **{metric: {"f": float} for metric in ("rouge1", "rouge2", "rougeL")},
    "lines": int,
    "intervals": {"rouge1": [float]},
}
SCORES_FORM = {"systems": {str: _SYSTEM_FORM}}
LOCK = ".lock"
WRITTEN = (
    *("run.json", "start.pt", "model.pt", "train.log", "test.jsonl", "scores.json", "report.html"),
    *("data", "data-bin", "checkpoints", "outputs"),
)
TRANSLATED = "translated"  # it is written before the recipe can be chosen
# The start, the model and three checkpoints, each with the optimizer's two moments, in float32.
BYTES_A_PARAMETER = 4 * (2 + 3 * 3)


@dataclass(frozen=True)
class RunFolder:
    path: Path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def record(self) -> dict[str, Any] | None:
        """What an earlier command wrote here: its `request`, and the `recipe` that it chose."""
        path = self / "run.json"
        if not path.is_file():
            names = {each.name for each in self.path.iterdir()} if self.path.is_dir() else set()
            if any(name[0] != "." for name in names - {TRANSLATED}) or self.path.is_file():
                raise InputError(f"{self.path} holds something other than a run; name a new folder")
            return None
        with reporting_damage(f"{path} is damaged; name a new folder"):
            record = FORMAT.read(read_json(path), path)
            expect(record, FORM)
        return record

    def scores(self) -> dict[str, Any]:
        path = self / "scores.json"
        with reporting_damage(f"{path} is damaged; delete it, and run this again"):
            expect(scores := read_json(path), SCORES_FORM)
            if "verdict" not in scores and (scored := inputs.read_run(self.path)):
                scores |= scored[0].to_record()  # it is from before runs were judged
            Comparison.from_record(scores)
            expect(scores["verdict"], {"usable": bool, "reason": str})
        return scores

    @property
    def has_trained(self) -> bool:
        return any((self / "checkpoints").glob("*.pt")) or (self / "model.pt").exists()

    def resumable(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """The earlier recipe, for the same request. Another may not replace a trained run."""
        if not (record := self.record()):
            return None
        changed = [name for name, value in request.items() if record["request"].get(name) != value]
        if changed and self.has_trained:
            raise InputError(
                f"{self.path} was trained with other {changed[0]}; repeat its command to go on, "
                "or name a new folder"
            )
        return None if changed else record["recipe"]

    def begin(self, request: dict[str, Any], recipe: dict[str, Any]) -> None:
        """Clear what an attempt that never trained has left."""
        for name in ("data", "data-bin"):
            shutil.rmtree(self / name, ignore_errors=True)
        for name in ("start.pt", "train.log"):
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
        if missing := [split for split in SPLITS if split not in written | main.sources]:
            raise InputError(f"{paths[missing[0]]} is missing; restore it, or name a new folder")
        main = replace(main, sources=main.sources | written)
        return replace(manifest, entries=[main, *others]).with_written_valid()

    def finish(self) -> None:
        """Delete what only going on needed. Checkpoints that the user's flags asked for stay."""
        for name in (
            "start.pt",
            "checkpoints/checkpoint_last.pt",
            "checkpoints/checkpoint_best.pt",
        ):
            (self / name).unlink(missing_ok=True)
        with suppress(OSError):
            (self / "checkpoints").rmdir()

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


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    """Gives a descriptor for fairseq-train to inherit, in case it outlives this process."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / LOCK, "w") as file:
        with suppress(OSError):  # Lustre, for one, can be mounted without locks
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                logger.info(f"waiting for another command that is working in {folder}")
                fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()
