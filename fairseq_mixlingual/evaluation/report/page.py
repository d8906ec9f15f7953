"""The reports' pages and their plots."""

from base64 import b64encode
from importlib.util import find_spec
from typing import Any, NamedTuple

from fairseq_mixlingual.files import pages

NO_PLOTS = "The plots need matplotlib: pip install 'fairseq-mixlingual[report]'"


class Plot(NamedTuple):
    title: str
    svg: str

    @property
    def url(self) -> str:
        """As an image, an SVG's styles and ids cannot clash with the page's."""
        return f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def render(template: str, **values: Any) -> str:
    return pages.render(__package__, template, **values)
