"""What a page says of some logs of fairseq-train."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from fairseq_mixlingual.evaluation.report.logs import Curves, Log, read_log
from fairseq_mixlingual.evaluation.report.page import Plot
from fairseq_mixlingual.files.pages import printable


class Training(NamedTuple):
    """A best value comes after the update that reached it."""

    name: str
    updates: int
    last_loss: float | None
    best_valid_loss: tuple[int, float] | None
    best_valid_rouge1: tuple[int, float] | None


def read_logs(paths: Sequence[Path]) -> dict[str, Log]:
    """Those that have a loss, each named after its folder or, if that is not enough, its path."""
    names = [path.resolve().parent.name if path.stem == "train" else path.stem for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, paths))
    logs = dict(zip(map(printable, names), map(read_log, paths), strict=True))
    return {name: log for name, log in logs.items() if any(log.loss)}


def training_of(name: str, log: Log) -> Training:
    return Training(
        name,
        updates=max([*log.loss.train, *log.loss.valid]),
        last_loss=next(reversed(log.loss.train.values()), None),
        best_valid_loss=min(log.loss.valid.items(), key=lambda each: each[1], default=None),
        best_valid_rouge1=max(log.rouge1.valid.items(), key=lambda each: each[1], default=None),
    )


def training_plot(logs: dict[str, Log]) -> Plot:
    from fairseq_mixlingual.evaluation.report.curves import curves_plot
    from fairseq_mixlingual.evaluation.report.svg import COLOURS

    panels: dict[str, dict[str, Curves]] = {}
    for name, log in logs.items():
        curves = {"Loss, bits a token": log.loss, "ROUGE-1": log.rouge1}
        if len(log.objectives) > 1:
            curves |= {f"{key.upper()} loss": value for key, value in log.objectives.items()}
        for title, pair in curves.items():
            if any(pair):
                panels.setdefault(title, {})[name] = pair
    colours = dict(zip(logs, cycle(COLOURS)))
    return Plot("Losses and scores by update", curves_plot(panels, colours, y_label=""))
