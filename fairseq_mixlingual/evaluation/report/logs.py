"""The losses and the valid ROUGE-1 in a log of fairseq-train."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fairseq_mixlingual.files.fairseq_log import log_records

_OBJECTIVE_LOSS = re.compile(r"(?!nll_loss|best_loss)\w+_loss")


class Curves(NamedTuple):
    """A figure by update, in order."""

    train: dict[int, float]
    valid: dict[int, float]


class Log(NamedTuple):
    objectives: dict[str, Curves]  # each one's loss, in bits a token
    loss: Curves  # of all together
    rouge1: Curves


def read_log(path: Path) -> Log:
    """A resumed run logs some updates again, and then the last record counts."""
    found: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for tag, update, key, value in _figures(path):
        found[key][tag][update] = value

    def curves(key: str) -> Curves:
        tags = found[key]
        # A run shorter than --log-interval has only the means of its epochs.
        return Curves(_finite(tags["train_inner"] or tags["train"]), _finite(tags["valid"]))

    objectives = {key.removesuffix("_loss"): curves(key) for key in found if key.endswith("_loss")}
    return Log(objectives, curves("loss"), curves("rouge1"))


def _figures(path: Path) -> Iterator[tuple[str, int, str, float]]:
    # A killed run can end in the middle of a record, or of a character.
    with open(path, encoding="utf-8", errors="replace") as file:
        for tag, record in log_records(file):
            if not math.isfinite(update := record.get("num_updates", math.nan)):
                continue
            for key, value in record.items():
                if key in ("loss", "rouge1") or _OBJECTIVE_LOSS.fullmatch(key):
                    yield tag, int(update), key, value


def _finite(values: dict[int, float]) -> dict[int, float]:
    return {update: value for update, value in sorted(values.items()) if math.isfinite(value)}
