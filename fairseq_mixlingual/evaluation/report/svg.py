"""Grids of matplotlib panels under one legend, saved as SVG."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#6a3d9a", "#222222"),
    *("#a5ad1e", "#8c564b", "#56b4e9", "#c2185b", "#7fd1ae", "#b39ddb", "#00595e"),
)
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",  # the viewer draws the text, so Chinese needs no font here
    "svg.hashsalt": "mixlingual",  # the same runs give the same file
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "grid.color": "#e8e8e8",
    "xtick.bottom": False,
    "ytick.left": False,
}
_WIDTH = 9  # inches
_LEGEND_WIDTH = 135  # characters


class Panels:
    def __init__(self, count: int, columns: int, height: float) -> None:
        rows = math.ceil(count / columns)
        self.figure = Figure((_WIDTH, rows * height + 0.7), layout="constrained")
        self.axes: list[Axes] = [
            self.figure.add_subplot(rows, columns, number + 1) for number in range(count)
        ]

    def svg(self, lines: dict[str, dict[str, Any]]) -> str:
        """The picture, with a legend of the `lines`' labels and styles."""
        columns = max(1, min(len(lines), _LEGEND_WIDTH // (max(map(len, lines)) + 7)))
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * (len(lines) // columns))
        handles = [Line2D([], [], **line) for line in lines.values()]
        legend = self.figure.legend(
            handles, ["."] * len(lines), loc="outside upper center", ncols=columns, frameon=False
        )
        for text, label in zip(legend.get_texts(), lines, strict=True):
            text.set_text(label)  # `legend` itself would drop one that starts with _
        file = io.StringIO()
        self.figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
        return file.getvalue()


@contextmanager
def panels(count: int, columns: int, height: float) -> Iterator[Panels]:
    """Draw and save within this block, where the user's matplotlibrc does not apply."""
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Panels(count, columns, height)
