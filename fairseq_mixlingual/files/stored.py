"""Reading the records that this package stored, any of which may have been damaged since."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec

from fairseq_mixlingual.errors import InputError

Count = Annotated[int, msgspec.Meta(gt=0, lt=2**62)]


@contextmanager
def reporting_damage(message: str) -> Iterator[None]:
    """Whatever a record's reader trips over becomes this message."""
    try:
        yield
    except InputError:
        raise
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
        msgspec.MsgspecError,
    ):
        raise InputError(message) from None


def read_json(path: Path) -> Any:
    """A ValueError if it is none, however deeply it is nested."""
    try:
        return json.loads(path.read_bytes())
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None
