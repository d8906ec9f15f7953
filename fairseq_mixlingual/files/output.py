"""Records out, as JSON Lines or as CSV that is safe to open in a spreadsheet."""

import base64
import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from fairseq_mixlingual.files.jsonl import Number

# Leading apostrophes are part of the pattern, so that the guard can always be taken off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def guard_formula(cell: str) -> str:
    """With an apostrophe in front, if a spreadsheet would otherwise run it."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and guard_formula(cell[1:]) == cell else cell


def to_json(value: Any) -> str:
    """One line of strict JSON, in which numbers are spelled as they were read."""
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, dict):
        items = (f"{to_json(str(key))}: {to_json(item)}" for key, item in value.items())
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(to_json, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return "null"
    text = json.dumps(value, ensure_ascii=False, default=_as_text)
    # Some readers end a line at these.
    return re.sub("[\x85\u2028\u2029]", lambda mark: f"\\u{ord(mark[0]):04x}", text)


def to_cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each column's name and text, such that a field is found and read as it was in the record."""
    for key, value in record.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict) and value:
            yield from to_cells(value, f"{name}.")
        elif isinstance(value, list) and all(type(item) is str for item in value):
            yield name, "\n".join(value)
        elif isinstance(value, dict | list | bool):
            yield name, to_json(value)
        else:
            yield name, "" if value is None or value != value else _as_text(value)


def csv_line(cells: Iterable[str]) -> str:
    """A row with its line end."""
    line = io.StringIO()
    csv.writer(line).writerow(guard_formula(cell.replace("\0", "\ufffd")) for cell in cells)
    return line.getvalue()


def _as_text(value: Any) -> str:
    """Parquet also has bytes, dates and decimals."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)
