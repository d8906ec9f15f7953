"""Plots of losses and scores over the updates of a training."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from fairseq_mixlingual.evaluation.report.logs import Curves
from fairseq_mixlingual.evaluation.report.svg import panels

_MAX_POINTS = 50  # of a training curve


def curves_plot(
    curves: Mapping[str, Mapping[str, Curves]], colours: Mapping[str, str], y_label: str
) -> str:
    """One panel for each title in `curves`, with the curves of each of its runs, by name."""
    names = dict.fromkeys(name for runs in curves.values() for name in runs)
    with panels(len(curves), 2 if len(curves) == 4 else min(3, len(curves)), height=2.5) as grid:
        for axes, (title, runs) in zip(grid.axes, curves.items(), strict=True):
            for name, (train, valid) in runs.items():
                _draw(axes, _smoothed(train), color=colours[name], alpha=0.45, linewidth=0.9)
                _draw(axes, valid, color=colours[name], linewidth=1.7)
            axes.set_title(title)
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 3, 5, 10]))
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        grid.figure.supxlabel("Updates (thick lines: validation; thin lines: training)", size=9)
        grid.figure.supylabel(y_label, size=9)
        return grid.svg({name: {"color": colours[name]} for name in names})


def _smoothed(values: dict[int, float]) -> dict[int, float]:
    """The means of equal stretches of a long curve."""
    if len(values) <= _MAX_POINTS:
        return values
    stretches = np.array_split(np.array(list(values.items())), _MAX_POINTS)
    return {round(stretch[:, 0].mean()): stretch[:, 1].mean() for stretch in stretches}


def _draw(axes: Axes, values: dict[int, float], **line: Any) -> None:
    axes.plot(list(values), list(values.values()), "." if len(values) == 1 else "-", **line)
