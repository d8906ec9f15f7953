"""The low-resource plot and the loss curves."""

from collections.abc import Iterable
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from fairseq_mixlingual.evaluation.report import systems
from fairseq_mixlingual.evaluation.report.logs import Losses
from fairseq_mixlingual.evaluation.report.scores import Row
from fairseq_mixlingual.evaluation.report.svg import panels

Styles = dict[str, dict[str, Any]]  # matplotlib's line properties, by system

_FIXED = {systems.PRETRAINED: "#0072b2", "scratch": "#d55e00", "constant": "#888888"}
_COLOURS = [
    *("#009e73", "#cc79a7", "#e69f00", "#6a3d9a", "#222222", "#a5ad1e"),
    *("#8c564b", "#56b4e9", "#c2185b", "#7fd1ae", "#b39ddb", "#00595e"),
]
_MAX_POINTS = 50  # of a curve


def styles_of(names: Iterable[str]) -> Styles:
    """One look for each name, for all plots. New recipes get the colours that differ most."""
    others = sorted(set(names) - _FIXED.keys(), key=lambda n: (not systems.in_low_resource(n), n))
    looks = zip(others, cycle(product("s^Dv", _COLOURS)))
    return {
        **{name: {"color": colour, "marker": "o"} for name, colour in _FIXED.items()},
        **{name: {"color": colour, "marker": marker} for name, (marker, colour) in looks},
    }


def low_resource_plot(rows: list[Row], styles: Styles) -> str:
    """ROUGE-1 against the number of pairs, in one panel a direction."""
    directions = list(dict.fromkeys(row["direction"] for row in rows))
    names = sorted({row["system"] for row in rows}, key=systems.order)
    top = max(1, *(row["intervals"]["rouge1"][1] for row in rows))
    with panels(len(directions), min(2, len(directions)), height=3.4) as grid:
        for axes, direction in zip(grid.axes, directions, strict=True):
            _draw_scores(axes, [row for row in rows if row["direction"] == direction], styles)
            axes.set(title=direction, xlabel="Fine-tuning pairs", ylabel="ROUGE-1")
            axes.set_ylim(0, 1.08 * top)
        return grid.svg({systems.label(name): styles[name] for name in names})


def loss_plot(curves: dict[str, dict[str, Losses]], styles: Styles) -> str:
    """One panel for each title in `curves`, with the losses of each of its runs."""
    names = dict.fromkeys(name for runs in curves.values() for name in runs)
    with panels(len(curves), min(3, len(curves)), height=2.5) as grid:
        for axes, (title, runs) in zip(grid.axes, curves.items(), strict=True):
            for name, losses in runs.items():
                _draw_losses(axes, losses.train, styles[name]["color"], alpha=0.45, linewidth=0.9)
                _draw_losses(axes, losses.valid, styles[name]["color"], linewidth=1.7)
            axes.set_title(title)
            axes.set_xlim(left=0)
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 2.5, 3, 5, 10]))
            axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        grid.figure.supxlabel("Updates (thick lines: validation; thin lines: training)", size=9)
        grid.figure.supylabel("Loss, bits a token", size=9)
        return grid.svg({systems.label(name): {"color": styles[name]["color"]} for name in names})


def _draw_scores(axes: Axes, rows: list[Row], styles: Styles) -> None:
    sizes = sorted({row["pairs"] for row in rows})
    names = sorted({row["system"] for row in rows}, key=systems.order)
    # Logarithmic, with room for a run on no pairs at all.
    zero = min(filter(None, sizes), default=1) / 10
    places = {size: np.log10(size or zero) for size in sizes}
    step = min(0.012, 0.08 / len(names)) * (np.ptp(list(places.values())) or 1)
    for number, name in enumerate(names):
        own = [row for row in rows if row["system"] == name]
        shift = step * (number - (len(names) - 1) / 2)  # or the intervals would hide each other
        x = [places[row["pairs"]] + shift for row in own]
        low, high = zip(*(row["intervals"]["rouge1"] for row in own), strict=True)
        axes.vlines(x, low, high, color=styles[name]["color"], linewidth=1)
        axes.plot(x, [row["rouge1"] for row in own], markersize=3.5, **styles[name])
    axes.set_xticks(list(places.values()), [f"{size:,}" for size in sizes])
    if len(sizes) == 1:
        axes.set_xlim(places[sizes[0]] - 0.5, places[sizes[0]] + 0.5)


def _draw_losses(axes: Axes, losses: dict[int, float], colour: str, **line: Any) -> None:
    """A long curve is drawn as the means of equal stretches, which keeps the file small."""
    if not losses:
        return
    stretches = np.array_split(np.array(list(losses.items())), min(len(losses), _MAX_POINTS))
    updates, means = np.array([stretch.mean(axis=0) for stretch in stretches]).T
    axes.plot(updates, means, "." if len(losses) == 1 else "-", color=colour, **line)
