"""JSON records: one object a line, or one array of objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from fairseq_mixlingual.files.fields import FieldError
from fairseq_mixlingual.files.streams import error_at

T = TypeVar("T")


class Number(str):
    """A JSON number as it was spelled, so that 1.50 and a 20-digit id survive."""


# NaN is how pandas writes a missing text.
_decoder = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
decode = _decoder.decode
_ADVICE = "put one whole object on each line, or all of them in one array"
_ARRAY_OF_OBJECTS = re.compile(r"\s*\[\s*(?:\{|\]?\s*$)")
_SPACE = re.compile(r"\s*")


def read_jsonl(path: str | Path, lines: Iterable[str], pick: Callable[[Any], T]) -> Iterator[T]:
    """What `pick` takes from each record. Its `FieldError` is reported with the line."""
    for number, record in _records(path, iter(lines)):
        try:
            picked = pick(record)
        except FieldError as error:
            raise error_at(path, number, str(error)) from None
        except RecursionError:
            raise error_at(path, number, f"nested too deeply; {_ADVICE}") from None
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start]).strip("'")
            problem = f"{half} is half of a character (a lone surrogate); remove it"
            raise error_at(path, number, problem) from None
        yield picked


def _records(path: str | Path, lines: Iterator[str]) -> Iterator[tuple[int, Any]]:
    """Each record, with the line on which it starts."""
    number = 0
    try:
        for number, line in enumerate(lines, 1):
            if _ARRAY_OF_OBJECTS.match(line):
                yield from _items("\n".join([line, *lines]), number)
            elif line and not line.isspace():
                yield number, decode(line)
    except json.JSONDecodeError as error:
        problem = f"not JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
        raise error_at(path, number + error.lineno - 1, f"{problem}; {_ADVICE}") from None
    except RecursionError:
        raise error_at(path, number, f"nested too deeply; {_ADVICE}") from None


def _items(text: str, line: int) -> Iterator[tuple[int, Any]]:
    """The items of the array that the text holds, which starts on this line."""

    def skip_space(place: int) -> int:
        space = _SPACE.match(text, place)
        assert space
        return space.end()

    counted, place = 0, skip_space(text.index("[") + 1)
    while not text.startswith("]", place):
        line, counted = line + text.count("\n", counted, place), place
        item, end = _decoder.raw_decode(text, place)
        yield line, item
        place = skip_space(end)
        if text.startswith(",", place):
            place = skip_space(place + 1)
        elif not text.startswith("]", place):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, place)
    if text[place + 1 :].strip():
        raise json.JSONDecodeError("Extra data", text, skip_space(place + 1))
