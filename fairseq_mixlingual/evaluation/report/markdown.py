"""The tables in Markdown."""

import re
from collections.abc import Iterable, Iterator

from fairseq_mixlingual.evaluation.report.tables import Cell, Table

# Markup and GitHub's maths, then what would start an emoji or a bare link.
_SPECIAL = re.compile(r"[\\`*_\[\]|~$#]|[:@]|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(tables: list[Table], note: str, signatures: dict[str, str]) -> str:
    listed = "\n".join(
        f"- {_escape(name)}: `{signature}`" for name, signature in signatures.items()
    )
    return (
        "\n\n".join([*("\n".join(_table(table)) for table in tables), _escape(note), listed]) + "\n"
    )


def _table(table: Table) -> Iterator[str]:
    yield f"### {_escape(table.title)}\n"
    yield _row(table.header)
    yield "|---" * table.label_columns + "|--:" * (len(table.header) - table.label_columns) + "|"
    for group in table.groups:
        yield from map(_row, group)


def _row(cells: Iterable[Cell]) -> str:
    return f"| {' | '.join(map(_cell, cells))} |"


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return _escape(cell)
    value = f"**{cell.value}**" if cell.best else cell.value
    return f"{value}{'†' * cell.significant} ({cell.low}, {cell.high})"


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text).translate(_ENTITIES)
