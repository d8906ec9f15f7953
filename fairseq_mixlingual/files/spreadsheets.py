"""Spreadsheets in and out. A cell is text both ways, and never a formula."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import IO, Any

from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.files.archives import check_unpacked_size, why_not_opened
from fairseq_mixlingual.files.documents.document import Unreadable
from fairseq_mixlingual.files.fields import fold_name, is_number, list_names
from fairseq_mixlingual.files.streams import display_name, open_bytes

MAX_MEGABYTES = 100
MAX_CELLS = 100_000_000  # of a sheet's whole rectangle, which is held in memory
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's own limits
_HEAD_ROWS = 50
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')


def sheet_as_csv(path: str | Path, fields: Sequence[str]) -> Iterator[str]:
    """A line of CSV for each row of the one visible sheet that has the fields."""
    try:
        rows = _chosen(_sheets(path), fields)
    except Unreadable as error:
        raise InputError(f"{display_name(path)}: {error}") from None
    for row in rows:
        cells = [_as_text(cell).replace('"', '""') for cell in row]
        yield ",".join(f'"{cell}"' for cell in cells) if "".join(cells).strip() else ""


def _sheets(path: str | Path) -> dict[str, list[list[Any]]]:
    calamine = import_extra("python_calamine", "documents")
    with open_bytes(path) as file:
        data = file.read(MAX_MEGABYTES * 10**6 + 1)
    if len(data) > MAX_MEGABYTES * 10**6:
        raise Unreadable(f"over the limit of {MAX_MEGABYTES} MB; save it as CSV")
    try:
        if data.startswith(b"PK"):
            _check_size(zipfile.ZipFile(io.BytesIO(data)))
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            each.name: book.get_sheet_by_name(each.name).to_python(skip_empty_area=False)
            for each in book.sheets_metadata
            if each.visible == calamine.SheetVisibleEnum.Visible
            and each.typ == calamine.SheetTypeEnum.WorkSheet
        }
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error):
        raise why_not_opened(data, ".xlsx") from None


def _check_size(archive: zipfile.ZipFile) -> None:
    check_unpacked_size(archive)
    for name in archive.namelist():
        if "worksheets/" in name and (last := _LAST_CELL.search(archive.open(name).read(4000))):
            columns = sum((code - 64) * 26**n for n, code in enumerate(reversed(last[1])))
            if columns * int(last[2]) > MAX_CELLS:
                raise Unreadable(
                    f"a sheet reaches to {(last[1] + last[2]).decode()}, over the limit of "
                    f"{MAX_CELLS:,} cells; delete the rows and columns that it does not use"
                )


def _chosen(sheets: dict[str, list[list[Any]]], fields: Sequence[str]) -> list[list[Any]]:
    wanted = {fold_name(field) for field in fields if not is_number(field)}
    filled = {name: rows for name, rows in sheets.items() if rows}
    fitting = [
        name
        for name, rows in filled.items()
        if any(wanted <= {fold_name(_as_text(cell)) for cell in row} for row in rows[:_HEAD_ROWS])
    ]
    if fields and len(fitting) > 1:
        raise Unreadable(
            f"the sheets {list_names(fitting)} all have the fields; hide all but the one to read"
        )
    return filled[fitting[0]] if fitting else max(filled.values(), key=len, default=[])


def _as_text(cell: Any) -> str:
    """A spreadsheet keeps every number as a float, and every date with a time."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) >= 1e15 or not cell.is_integer() else str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        cell = cell.date()
    return cell.isoformat() if hasattr(cell, "isoformat") else re.sub("\r\n?", "\n", str(cell))


class SheetWriter:
    """A text that is too long for a cell goes on in further columns, such as `text (2)`."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output, self._file = output, io.BytesIO()
        self._book = import_extra("xlsxwriter", "documents").Workbook(
            self._file, {"in_memory": True}
        )
        self._sheet, self._style = (
            self._book.add_worksheet(),
            self._book.add_format({"num_format": "@"}),
        )
        self._header: list[str] = []
        self._row = 0

    def write_row(self, cells: Iterable[str]) -> None:
        """The first is the header."""
        cells = [cell.encode(errors="backslashreplace").decode() for cell in cells]
        if not self._row:
            self._header = cells
        for column, cell in enumerate(cells):
            for number, part in enumerate(_cell_parts(cell), 1):
                name = f"{self._header[column]} ({number})"
                if number > 1 and name not in self._header:
                    self._header = [*self._header, name]
                    self._write(0, len(self._header) - 1, name)
                self._write(self._row, self._header.index(name) if number > 1 else column, part)
        self._row += 1

    def close(self) -> None:
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(self._header), 40)
        self._book.close()
        self._output.write(self._file.getbuffer())

    def _write(self, row: int, column: int, text: str) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for markup
            failed = self._sheet.write_rich_string(row, column, "<", "r", text[2:], self._style)
        else:
            failed = self._sheet.write_string(row, column, text, self._style)
        if failed:
            raise InputError(f"a spreadsheet holds only {MAX_COLUMNS:,} columns; write .jsonl")


def _cell_parts(text: str) -> Iterator[str]:
    """Excel counts a character past U+FFFF as two."""
    is_narrow = len(text.encode("utf-16-le")) == 2 * len(text)
    size = MAX_CELL_LENGTH if is_narrow else MAX_CELL_LENGTH // 2
    return (text[start : start + size] for start in range(0, len(text), size))
