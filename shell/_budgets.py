"""How large the runs of experiments.sh are, by $BUDGET."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from _jobs import Failure


@dataclass(frozen=True)
class Budget:
    """Flags are separated by spaces."""

    name: str
    pretraining_flags: str
    mixture: str
    finetuning_flags: str
    decoding_flags: str
    pretraining_updates: int
    finetuning_updates: int
    validations: int  # in each run
    trials: tuple[str, ...]  # what training from scratch may choose from, on the valid split
    sizes: str  # the default of $SIZES
    sentences: str  # the default of $SENTENCES

    @property
    def total_updates(self) -> int:
        return self.pretraining_updates + self.finetuning_updates

    def schedule(self, updates: int) -> str:
        if self.name != "paper":
            return _small_recipe(f"$(schedule {updates})")
        warmup = min(16_000, updates // 6)
        return f"--max-update {updates} --warmup-steps {warmup} --decay-steps {updates - warmup}"

    def description(self) -> str:
        """The text of budget.txt. A folder goes on only under the text that it began with."""
        flags = (self.pretraining_flags, self.mixture, self.finetuning_flags, self.decoding_flags)
        updates = f"{self.pretraining_updates} {self.finetuning_updates}"
        return "\n".join([f"BUDGET={self.name}", *flags, updates, *self.trials, ""])


def budget_named(name: str) -> Budget:
    if name == "cpu":
        return Budget(
            name,
            pretraining_flags=_small_recipe("${SMALL_PRETRAINING[*]}"),
            mixture=_small_recipe("$SMALL_MIXTURE"),
            finetuning_flags=_small_recipe("${SMALL_FINETUNING[*]}")
            + " --max-tokens 1024 --attention-dropout 0 --activation-dropout 0",
            decoding_flags=_small_recipe("${SMALL_DECODING[*]}"),
            pretraining_updates=6000,
            finetuning_updates=1000,
            validations=5,
            trials=(
                "--lr 1e-3 --dropout 0.1",
                "--lr 3e-3 --dropout 0.1",
                "--lr 3e-3 --dropout 0.3",
            ),
            sizes="100 1000",
            sentences="1",
        )
    if name == "paper":
        return Budget(
            name,
            pretraining_flags="--max-tokens 8192",
            mixture="mlm,dae,ms,cmlm,mt",
            finetuning_flags="--max-tokens 8192",
            decoding_flags="--beam 6 --max-len 200",
            pretraining_updates=300_000,
            finetuning_updates=100_000,
            validations=25,
            trials=(
                "--lr 1e-3 --dropout 0.1",
                "--lr 3e-4 --dropout 0.1",
                "--lr 1e-3 --dropout 0.3",
            ),
            sizes="1000 10000",
            sentences="3",
        )
    if name == "toy":
        tiny = "--arch mixlingual_tiny --batch-size 8 --batch-size-valid 500 --tensorboard-logdir="
        flags = f"{_small_recipe('${SMALL[*]}')} {tiny}"
        return Budget(
            name,
            pretraining_flags=flags,
            mixture=_small_recipe("$SMALL_MIXTURE"),
            finetuning_flags=flags,
            decoding_flags="--beam 1 --max-len 8",
            pretraining_updates=2,
            finetuning_updates=2,
            validations=1,
            trials=("--lr 1e-3",),
            sizes="10",
            sentences="1",
        )
    raise Failure(f"unknown BUDGET {name}; choose from cpu, paper, toy")


def _small_recipe(expression: str) -> str:
    """A value from _small.sh, which the other scripts share."""
    command = ["bash", "-c", f'source "$0"; printf %s "{expression}"']
    return subprocess.check_output([*command, Path(__file__).with_name("_small.sh")], text=True)
