"""A table for a terminal."""

from fairseq_mixlingual.evaluation.report.tables import Cell, Table


def plain_text(table: Table) -> str:
    """To fit a screen, only the first score has its interval."""
    first = table.label_columns
    header = [
        *table.header[:first],
        f"{table.header[first]} (95% interval)",
        *table.header[first + 1 :],
    ]
    rows = [
        [_cell(cell, place == first) for place, cell in enumerate(row)]
        for group in table.groups
        for row in group
    ]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join(
            text.ljust(width) if place < first else text.rjust(width)
            for place, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (header, *rows)
    )


def _cell(cell: Cell, with_interval: bool) -> str:
    if isinstance(cell, str):
        return cell
    return f"{cell.value} ({cell.low} to {cell.high})" if with_interval else cell.value
