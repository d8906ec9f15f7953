"""JSON Lines: one object a line."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairseq_mixlingual.files.fields import FieldError, text_of
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import error_at

# Numbers keep their spelling, and NaN is how pandas writes a missing text.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_ONE_A_LINE = "put one whole object on each line (`jq -c '.[]'` converts a JSON array)"


def read_jsonl(
    path: str | Path, fields: Sequence[str], encoding: str | None
) -> Iterator[tuple[str, ...]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line or line.isspace():
            continue
        try:
            record = _DECODER.decode(line)
            if isinstance(record, list) and record and isinstance(record[0], dict):
                raise FieldError(f"an array of objects; {_ONE_A_LINE}")
            texts = tuple(text_of(record, field) for field in fields)
            "".join(texts).encode()  # JSON can spell half a character, which no file can hold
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
        yield texts
