"""Pages of HTML that need no other file and run no script."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(package: str, template: str, **values: Any) -> str:
    """The template is in that package's folder `templates`. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader(package),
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
