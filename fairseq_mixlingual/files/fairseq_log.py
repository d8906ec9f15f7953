"""The records in a log of `fairseq-train --log-format json`."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

_RECORD = re.compile(r"\b(train_inner|train|valid)(?: \| |:)(\{[^{}]*\})")


def log_records(lines: Iterable[str]) -> Iterator[tuple[str, dict[str, float]]]:
    """Each record's tag, and its figures without that tag. One that a kill has cut is left out."""
    for tag, text in (match for line in lines for match in _RECORD.findall(line)):
        with suppress(TypeError, ValueError):
            figures = json.loads(text).items()
            yield (
                tag,
                {
                    key.removeprefix(f"{tag}_"): float(value)
                    for key, value in figures
                    if value is not None
                },
            )
