"""The tables in LaTeX. They need no package."""

import re
from collections.abc import Iterable, Iterator

from fairseq_mixlingual.evaluation.report.tables import Cell, Table

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # A row that starts with one of these would be read as an argument of the last row's end.
        **{character: f"{{{character}}}" for character in "[*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_LIGATURE = re.compile(r"([-`'])(?=\1)|[!?](?=`)")


def latex(tables: list[Table], note: str, signatures: dict[str, str]) -> str:
    comments = "\n".join(f"% {name}: {signature}" for name, signature in signatures.items())
    # The first caption explains them all.
    blocks = ("\n".join(_table(table, "" if i else note)) for i, table in enumerate(tables))
    return "\n\n".join([comments, *blocks]) + "\n"


def _table(table: Table, note: str) -> Iterator[str]:
    columns = "l" * table.label_columns + "r" * (len(table.header) - table.label_columns)
    yield r"\begin{table*}"
    yield r"\centering\footnotesize\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.4}"
    yield rf"\begin{{tabular}}{{{columns}}}"
    yield r"\hline"
    yield _row(name.replace("ROUGE", "R") for name in table.header)
    for group in table.groups:
        yield r"\hline"
        yield from map(_row, group)
    yield r"\hline"
    yield r"\end{tabular}"
    yield rf"\caption{{{_escape(f'{table.title}. {note}'.strip())}}}"
    yield r"\end{table*}"


def _row(cells: Iterable[Cell]) -> str:
    return " & ".join(map(_cell, cells)) + r" \\"


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _escape(cell)
    value = rf"\mathbf{{{cell.value}}}" if cell.best else cell.value
    mark = r"\dagger" if cell.significant else r"\phantom{\dagger}"
    return rf"${value}^{{{mark}}}\,{{}}_{{{cell.low}}}^{{{cell.high}}}$"


def _escape(text: str) -> str:
    return _LIGATURE.sub(r"\g<0>{}", text.translate(_ESCAPES))
