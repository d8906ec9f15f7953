"""Declaring a fairseq flag in one line.

fairseq reads a field's type as text: write `Optional[int]`, not `int | None`. It turns a bool that
defaults to True into a flag that switches off, so every bool defaults to False.
"""

from dataclasses import field
from typing import Any


def flag(default: Any, help: str, alias: str | None = None) -> Any:
    return field(default=default, metadata={"help": help, "argparse_alias": alias})
