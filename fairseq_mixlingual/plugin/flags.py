"""Declaring a fairseq flag in one line.

fairseq reads a field's type as text: write `Optional[int]`, not `int | None`. It turns a bool that
defaults to True into a flag that switches off, so every bool defaults to False.
"""

from dataclasses import field, fields
from typing import Any, TypeVar

T = TypeVar("T")


def flag(default: Any, help: str, alias: str | None = None) -> Any:
    return field(default=default, metadata={"help": help, "argparse_alias": alias})


def with_defaults(flags: type[T], cfg: Any) -> T:
    """A model's settings. Those of an older checkpoint lack the flags that came after it."""
    return flags(**{each.name: cfg[each.name] for each in fields(flags) if each.name in cfg})  # type: ignore[arg-type]
