"""Each objective's losses in a log of fairseq-train."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_RECORD = re.compile(r"\b(train_inner|train|valid)(?: \| |:)(\{[^{}]*\})")


class Losses(NamedTuple):
    """Bits a token, by update, in order."""

    train: dict[int, float]
    valid: dict[int, float]


Log = dict[str, Losses]  # by objective


def read_log(path: Path) -> Log:
    """A resumed run logs some updates again, and then the last record counts."""
    found: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for tag, update, objective, loss in _losses(path):
        found[objective][tag][update] = loss
    # A run shorter than --log-interval has only the means of its epochs.
    return {
        objective: Losses(_finite(tags["train_inner"] or tags["train"]), _finite(tags["valid"]))
        for objective, tags in found.items()
    }


def _losses(path: Path) -> Iterator[tuple[str, int, str, float]]:
    # A killed run can end in the middle of a record, or of a character.
    with open(path, encoding="utf-8", errors="replace") as file:
        for tag, text in (match for line in file for match in _RECORD.findall(line)):
            try:
                record = {k.removeprefix(f"{tag}_"): v for k, v in json.loads(text).items()}
                update = int(record["num_updates"])
                for key, value in record.items():
                    objective = key.removesuffix("_loss")
                    if objective not in (key, "nll", "best") and value is not None:
                        yield tag, update, objective, float(value)
            except (KeyError, TypeError, ValueError):
                continue


def _finite(losses: dict[int, float]) -> dict[int, float]:
    return {update: loss for update, loss in sorted(losses.items()) if math.isfinite(loss)}
