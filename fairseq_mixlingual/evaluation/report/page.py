"""Pages of HTML that need no other file and run no script."""

from base64 import b64encode
from importlib.util import find_spec
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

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
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["thousands"] = "{:,}".format
    return environment.get_template(template).render(values)


def printable(name: str) -> str:
    """A file's name may hold line ends and stray bytes, which no table or SVG can."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)
