"""One HTML page that needs no other file and runs no script."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from typing import NamedTuple

from fairseq_mixlingual.evaluation.report.tables import NOTE, Cell, Table

_HEAD = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Cross-lingual summarization results</title>
<style>
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem; color: #1c2128; background: white;
       font: 15px/1.5 system-ui, sans-serif; overflow-wrap: break-word }
h1 { margin: 0 0 .5rem; font-size: 1.6rem }
h2 { margin: 2.5rem 0 .5rem; border-bottom: 1px solid #d5dae0; font-size: 1.25rem }
h3 { margin: 1.5rem 0 .4rem; font-size: 1rem }
h4 { margin: 0; color: #5b6470; font-size: .8rem }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.5rem }
a { color: #0072b2 }
img { display: block; max-width: 100%; margin: auto }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .6rem; text-align: left; vertical-align: baseline }
small, .note { color: #5b6470; font-size: .82rem }
.scores { overflow-x: auto }
.scores table { white-space: nowrap }
.scores tbody { border-top: 1px solid #aab2bb }
.scores tbody tr:hover { background: #f3f6f9 }
.scores .number { width: 13%; text-align: right }
.scores sup { display: inline-block; width: .9em; line-height: 0; text-align: left }
.scores small { display: inline-block; min-width: 6.1em; text-align: left }
.scores td:last-child small { min-width: 7.3em }
.choice { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 0 1.2rem;
          padding: .5rem .8rem; background: #eaf0f6 }
.choice input { margin: 0 .35rem 0 0 }
article { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); gap: .5rem 1.5rem;
          align-items: start; padding: 1rem 0; border-bottom: 1px solid #d5dae0 }
article > div { position: sticky; top: 3rem }
article p { margin: 0 }
article table { table-layout: fixed }
article th { width: 10.5rem; color: #5b6470; font-size: .82rem; font-weight: normal }
article td:last-child { width: 1.8rem; color: #5b6470; text-align: right }
article tr { border-bottom: 1px solid #eef1f4 }
.article { max-height: 18rem; margin-bottom: .7rem; overflow-y: auto }
.reference { font-weight: 600 }
.output:empty::before { content: "empty"; color: #5b6470; font-style: italic }
@media (max-width: 48rem) {
  article { grid-template-columns: minmax(0, 1fr) }
  article > div { position: static }
  article th { width: 6rem; padding-left: 0 }
}
</style>
</head>
<body>
<h1>Cross-lingual summarization results</h1>"""


class Plot(NamedTuple):
    title: str
    svg: str


def page(sections: dict[str, Iterable[str]]) -> str:
    """`sections` has the lines of HTML under each title."""
    links, body = [], []
    for title, lines in sections.items():
        anchor = escape("-".join(title.lower().replace(",", "").split()))
        links.append(f'<a href="#{anchor}">{escape(title)}</a>')
        body += [f'<h2 id="{anchor}">{escape(title)}</h2>', *lines]
    return "\n".join([_HEAD, "<nav>", *links, "</nav>", *body, "</body>", "</html>", ""])


def html_tables(tables: list[Table], method: list[tuple[str, str]]) -> Iterator[str]:
    yield f'<p class="note">{escape(NOTE)}</p>'
    for table in tables:
        yield f'<h3>{escape(table.title)}</h3><div class="scores"><table>'
        yield f"<thead>{_row('th', table.header, table.labels)}</thead>"
        for group in table.groups:
            yield from ("<tbody>", *(_row("td", row, table.labels) for row in group), "</tbody>")
        yield "</table></div>"
    lines = (f"{escape(name)}: <code>{escape(signature)}</code>" for name, signature in method)
    yield f'<p class="note">{"<br>".join(lines)}</p>'


def html_plots(plots: Iterable[Plot]) -> Iterator[str]:
    for title, svg in plots:
        source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
        yield f'<h3>{escape(title)}</h3><img alt="{escape(title)}" src="{source}">'


def _row(tag: str, cells: Iterable[Cell], labels: int) -> str:
    opened = (f"<{tag}>", f'<{tag} class="number">')
    parts = (f"{opened[i >= labels]}{_cell(cell)}</{tag}>" for i, cell in enumerate(cells))
    return f"<tr>{''.join(parts)}</tr>"


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape(cell)
    value = f"<b>{cell.value}</b>" if cell.best else cell.value
    return f"{value}<sup>{'†' * cell.significant}</sup><small>({cell.low}, {cell.high})</small>"
