"""The low-resource plot, and the loss curves of each stage."""

from collections.abc import Iterable, Iterator
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fairseq_mixlingual.evaluation.report.curves import curves_plot
from fairseq_mixlingual.evaluation.report.experiments import systems
from fairseq_mixlingual.evaluation.report.experiments.folder import Experiments, Losses
from fairseq_mixlingual.evaluation.report.logs import Curves
from fairseq_mixlingual.evaluation.report.page import Plot
from fairseq_mixlingual.evaluation.report.svg import COLOURS, panels
from fairseq_mixlingual.evaluation.report.tables import Row

Styles = dict[str, dict[str, Any]]  # matplotlib's line properties, by system

_FIXED_COLOURS = {systems.PRETRAINED: COLOURS[0], "scratch": COLOURS[1], "constant": "#888888"}
_FULL_LABEL = "All objectives"


def plots_of(experiments: Experiments, rows: list[Row]) -> Iterator[tuple[str, Plot]]:
    """Each plot, after the name of its file."""
    directions, pretraining = experiments.directions, experiments.pretraining
    trained = [each.name for direction in directions for each in direction.systems if each.losses]
    low_resource = [row for row in rows if systems.in_low_resource(row["system"])]
    # A pre-training looks like the system that is fine-tuned from it.
    ablated = [name for name in pretraining if name != systems.FULL]
    styles = _styles([*trained, *ablated, *(row["system"] for row in low_resource)])
    styles[_FULL_LABEL] = styles[systems.PRETRAINED]

    if low_resource:
        title = "ROUGE-1 by the number of fine-tuning pairs, with 95% intervals"
        yield "low-resource.svg", Plot(title, _low_resource_plot(low_resource, styles))
    if runs := [("", _FULL_LABEL if k == systems.FULL else k, v) for k, v in pretraining.items()]:
        yield "loss-pretraining.svg", Plot("Pre-training losses", _loss_plot(runs, styles))
    for direction in directions:
        logged = (each for each in direction.systems if each.losses)
        if runs := [(f", {each.pairs:,} pairs", each.name, each.losses) for each in logged]:
            title = f"Fine-tuning losses, {direction.name}"
            yield f"loss-{direction.name}.svg", Plot(title, _loss_plot(runs, styles))


def _styles(names: Iterable[str]) -> Styles:
    """One style for each name, for all plots. New recipes get the colours that differ most."""
    others = set(names) - _FIXED_COLOURS.keys()
    ordered = sorted(others, key=lambda name: (not systems.in_low_resource(name), name))
    styles = zip(ordered, cycle(product("s^Dv", COLOURS[2:])))
    return {
        **{name: {"color": colour, "marker": "o"} for name, colour in _FIXED_COLOURS.items()},
        **{name: {"color": colour, "marker": marker} for name, (marker, colour) in styles},
    }


def _loss_plot(runs: list[tuple[str, str, Losses]], styles: Styles) -> str:
    """A panel for each objective and ending. A run is (its panels' ending, its name, losses)."""
    by_title: dict[str, dict[str, Curves]] = {}
    for objective in sorted({objective for *_, losses in runs for objective in losses}):
        for ending, name, losses in runs:
            if objective in losses:
                panel = by_title.setdefault(objective.upper() + ending, {})
                panel[systems.label(name)] = losses[objective]
    colours = {systems.label(name): style["color"] for name, style in styles.items()}
    return curves_plot(by_title, colours, "Loss, bits a token")


def _low_resource_plot(rows: list[Row], styles: Styles) -> str:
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


def _draw_scores(axes: Axes, rows: list[Row], styles: Styles) -> None:
    sizes = sorted({row["pairs"] for row in rows})
    names = sorted({row["system"] for row in rows}, key=systems.order)
    # Logarithmic, with room for a run on no pairs at all.
    zero = min(filter(None, sizes), default=1) / 10
    positions = {size: np.log10(size or zero) for size in sizes}
    step = min(0.012, 0.08 / len(names)) * (np.ptp(list(positions.values())) or 1)
    for number, name in enumerate(names):
        own = [row for row in rows if row["system"] == name]
        shift = step * (number - (len(names) - 1) / 2)  # or the intervals would hide each other
        x = [positions[row["pairs"]] + shift for row in own]
        low, high = zip(*(row["intervals"]["rouge1"] for row in own), strict=True)
        axes.vlines(x, low, high, color=styles[name]["color"], linewidth=1)
        axes.plot(x, [row["rouge1"] for row in own], markersize=3.5, **styles[name])
    axes.set_xticks(list(positions.values()), [f"{size:,}" for size in sizes])
    if len(sizes) == 1:
        axes.set_xlim(positions[sizes[0]] - 0.5, positions[sizes[0]] + 0.5)
