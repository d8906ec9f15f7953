"""JSON Lines: one object a line."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from fairseq_mixlingual.files.fields import FieldError
from fairseq_mixlingual.files.streams import error_at

T = TypeVar("T")


class Number(str):
    """A JSON number as it was spelled, so that 1.50 and a 20-digit id survive."""


# NaN is how pandas writes a missing text.
decode = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
).decode
_ONE_A_LINE = "put one whole object on each line (`jq -c '.[]'` converts a JSON array)"


def read_jsonl(path: str | Path, lines: Iterable[str], pick: Callable[[Any], T]) -> Iterator[T]:
    """What `pick` takes from each record. Its `FieldError` is reported with the line."""
    for number, line in enumerate(lines, 1):
        if not line or line.isspace():
            continue
        try:
            record = decode(line)
            if isinstance(record, list) and record and isinstance(record[0], dict):
                raise FieldError(f"an array of objects; {_ONE_A_LINE}")
            picked = pick(record)
        except FieldError as error:
            raise error_at(path, number, str(error)) from None
        except json.JSONDecodeError as error:
            problem = f"not JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
            raise error_at(path, number, f"{problem}; {_ONE_A_LINE}") from None
        except RecursionError:
            raise error_at(path, number, f"nested too deeply; {_ONE_A_LINE}") from None
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start]).strip("'")
            problem = f"{half} is half of a character (a lone surrogate); remove it"
            raise error_at(path, number, problem) from None
        yield picked
