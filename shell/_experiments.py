"""The runs behind experiments.sh, in stages. What has finished is not run again."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from _budgets import Budget, budget_named
from _jobs import Failure, Job, exit_status, run, run_all
from _progress import validations

SHELL = Path(__file__).parent
ABLATIONS = {"no-ms": {"ms"}, "no-mt": {"mt"}, "no-mlm-dae": {"mlm", "dae"}, "no-cmlm": {"cmlm"}}
SCRATCH_OBJECTIVES = {"scratch": "cls", "scratch-ms": "cls,ms", "scratch-mt": "cls,mt"}


@dataclass(frozen=True)
class Condition:
    """A direction and a number of training pairs. Its systems are in RUN/DIRECTION/PAIRS."""

    direction: Path
    pairs: int
    has_all_pairs: bool

    @property
    def langs(self) -> list[str]:
        return self.direction.name.split("-")

    def folder(self, system: str) -> Path:
        return self.direction / str(self.pairs) / system


@dataclass
class Experiments:
    data_bin: Path
    folder: Path
    budget: Budget
    conditions: list[Condition]
    sentences: str
    user_flags: list[str]

    def pretraining_and_trials(self) -> Iterator[Job]:
        updates, mixture = self.budget.pretraining_updates, self.budget.mixture.split(",")
        yield partial(self.pretrain, "full", updates)
        yield partial(self.pretrain, "muon", updates * 4 // 5, "--optimizer muon")  # slower updates
        for name, left_out in ABLATIONS.items():
            kept = ",".join(each for each in mixture if each.partition("=")[0] not in left_out)
            yield partial(self.pretrain, name, updates, f"--objectives {kept}")
        for condition in sorted(self.conditions, key=lambda each: -each.pairs):
            # On all pairs, a trial only chooses the settings of a longer run.
            updates = 4 * self.finetuning_updates(condition)
            if condition.has_all_pairs:
                updates = self.budget.total_updates // 5 + 1
            for number, flags in enumerate(self.budget.trials):
                name = f"scratch/trial-{number}"
                yield partial(self.finetune, condition, name, "none", updates, flags)

    def trained_systems(self) -> Iterator[Job]:
        job = partial(partial, self.finetune_and_summarize)
        for condition in self.conditions:
            updates = self.finetuning_updates(condition)
            yield job(condition, "pretrained", self.pretrained("full"), updates)
            yield job(condition, "muon", self.pretrained("muon"), updates)
            if not condition.has_all_pairs:
                trial = f"scratch/trial-{self.best_trial(condition)}"
                yield partial(self.summarize, condition, "scratch", trial)
        full_size = [condition for condition in self.conditions if condition.has_all_pairs]
        for name in ABLATIONS:
            yield job(full_size[0], name, self.pretrained(name), self.budget.finetuning_updates)
        for condition in full_size:
            tuned = self.budget.trials[self.best_trial(condition)]
            for name, objectives in SCRATCH_OBJECTIVES.items():
                flags = f"{tuned} --objectives {objectives}"
                yield job(condition, name, "none", self.budget.total_updates, flags)

    def baselines(self) -> Iterator[Job]:
        for condition in self.conditions:
            source_lang, target_lang = condition.langs
            constant = ["--lang", target_lang, "--train-ref", condition.direction / "train.target"]
            pipeline = ["--checkpoint", self.pretrained("full"), "--source-lang", source_lang]
            pipeline += ["--raw", "--target-lang", target_lang, *self.budget.decoding_flags.split()]
            flags = {"constant": constant}
            if condition.has_all_pairs:
                flags |= {"tetran": [*pipeline, "--sentences", self.sentences], "tltran": pipeline}
            for name in flags:
                yield partial(write_outputs, condition, name, "baseline", name, *flags[name])

    def pretrained(self, name: str) -> Path:
        return self.folder / "pretraining" / name / "checkpoint_last.pt"

    def finetuning_updates(self, condition: Condition) -> int:
        """Few pairs need few."""
        most = self.budget.finetuning_updates
        return most if condition.has_all_pairs else min(most, condition.pairs // 5 + most // 30 + 1)

    def best_trial(self, condition: Condition) -> int:
        """The first of those with the best ROUGE-1 on the valid split."""

        def best_rouge(number: int) -> float:
            log = condition.folder(f"scratch/trial-{number}") / "train.log"
            records = validations(log.read_text("utf-8", "replace"))
            if scores := [record["rouge1"] for record in records if "rouge1" in record]:
                return max(scores)
            raise Failure(f"{log} has no valid ROUGE-1 to choose by; leave validation on")

        return max(range(len(self.budget.trials)), key=best_rouge)

    async def pretrain(self, name: str, updates: int, flags: str = "") -> None:
        out = self.pretrained(name).parent
        flags = f"{self.budget.pretraining_flags} --objectives {self.budget.mixture} {flags}"
        await self.train(out, updates, SHELL / "pretrain.sh", self.data_bin, out, *flags.split())

    async def finetune(
        self, condition: Condition, system: str, start: Path | str, updates: int, flags: str = ""
    ) -> None:
        out = condition.folder(system)
        flags = f"{self.budget.finetuning_flags} --max-pairs {condition.pairs} {flags}"
        command = [SHELL / "finetune.sh", self.data_bin, start, out, *condition.langs]
        await self.train(out, updates, *command, *flags.split())

    async def train(self, out: Path, updates: int, *command: object) -> None:
        if (out / "finished").is_file():
            return
        print(f"training {out}", file=sys.stderr)
        interval = updates // self.budget.validations + 1
        flags = f"""{self.budget.schedule(updates)}
            --validate-interval 1000000 --save-interval 1000000
            --validate-interval-updates {interval} --save-interval-updates {interval}
            --keep-interval-updates 1 --log-format json"""
        out.mkdir(parents=True, exist_ok=True)
        await run(*command, *flags.split(), *self.user_flags, log=out / "train.log")
        for checkpoint in out.glob("checkpoint_[0-9]*.pt"):
            checkpoint.unlink()
        (out / "finished").touch()

    async def summarize(self, condition: Condition, system: str, trained_system: str) -> None:
        trained = condition.folder(trained_system)
        flags = f"--raw --objective cls {self.budget.decoding_flags} --quiet".split()
        await write_outputs(condition, system, "summarize", trained / "checkpoint_best.pt", *flags)
        if system != trained_system:  # for the report's loss curves
            shutil.copy(trained / "train.log", condition.folder(system))

    async def finetune_and_summarize(
        self, condition: Condition, system: str, start: Path | str, updates: int, flags: str = ""
    ) -> None:
        await self.finetune(condition, system, start, updates, flags)
        await self.summarize(condition, system, system)


async def write_outputs(condition: Condition, system: str, *arguments: object) -> None:
    """A system's outputs on the test split, from `mixlingual ARGUMENTS`."""
    articles, outputs = condition.direction / "test.source", condition.folder(system) / "test.txt"
    outputs.parent.mkdir(parents=True, exist_ok=True)
    if not outputs.is_file():
        await run("mixlingual", *arguments, "--input", articles, "--output", outputs)


def write_unchanged(path: Path, contents: bytes) -> None:
    """These files may never change, since finished runs are not redone."""
    if path.is_file() and path.read_bytes() != contents:
        raise Failure(
            f"{path} comes from another BUDGET or other data; "
            "give those again, or name a new folder"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.partial")
    unfinished.write_bytes(contents)
    unfinished.replace(path)


async def read_conditions(data_bin: Path, folder: Path, sizes: list[int]) -> list[Condition]:
    """Those of each direction across two languages, whose texts this writes into `folder`."""
    conditions = []
    for corpus in sorted(data_bin.glob("summaries/[!.]*-*")):
        if len(set(corpus.name.split("-"))) == 1 or not corpus.is_dir():
            continue
        direction, name = folder / corpus.name, f"summaries/{corpus.name}"
        for file in ("test.source", "test.target", "train.target"):
            text = await run("mixlingual", "decode", data_bin, name, *file.split("."))
            write_unchanged(direction / file, text)
        total = (direction / "train.target").read_bytes().count(b"\n")
        for pairs in dict.fromkeys([total, *(size for size in sizes if size < total)]):
            conditions.append(Condition(direction, pairs, pairs == total))
    if not conditions:
        raise Failure(f"{data_bin} has no summaries corpus across two languages; add one")
    return conditions


def positive_number(variable: str, text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise Failure(f"{variable} takes numbers from 1 up, not {text!r}")
    return int(text)


async def main() -> None:
    data_bin, folder, started = Path(sys.argv[1]), Path(sys.argv[2]), time.monotonic()
    budget = budget_named(os.environ.get("BUDGET") or "cpu")
    at_once = positive_number("JOBS", os.environ.get("JOBS") or "1")
    sizes = [positive_number("SIZES", n) for n in os.environ.get("SIZES", budget.sizes).split()]
    sentences = os.environ.get("SENTENCES") or budget.sentences

    def stage(title: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - started), 60)
        print(f"\n== {title} (at {minutes}:{seconds:02})", file=sys.stderr)

    stage("Reading the corpus")
    await run("mixlingual", "show", data_bin)
    write_unchanged(folder / "budget.txt", budget.description().encode())
    conditions = await read_conditions(data_bin, folder, sizes)
    experiments = Experiments(data_bin, folder, budget, conditions, sentences, sys.argv[3:])
    for title, jobs in {
        "Pre-training, and tuning the models that have none": experiments.pretraining_and_trials,
        "Fine-tuning, and training on all pairs without pre-training": experiments.trained_systems,
        "The pipelines, the floor and the report": experiments.baselines,
    }.items():
        stage(title)
        await run_all(list(jobs()), at_once)
    await run("mixlingual", "report", folder)


if __name__ == "__main__":
    sys.exit(exit_status(main))
