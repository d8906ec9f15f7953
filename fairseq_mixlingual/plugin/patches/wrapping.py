"""Replacing one of fairseq's functions by a wrapper around it."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """From now on, `owner.name(...)` calls `wrapper(original, ...)`."""
    original = getattr(owner, name)

    @wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


def running_command(name: str) -> ModuleType | None:
    """The module of `fairseq-NAME`, if this process has it, as it has under `python -m` too.

    Importing a command would reconfigure logging, so it is repaired only where it is running.
    """
    main = sys.modules["__main__"]
    if Path(getattr(main, "__file__", None) or "").match(f"fairseq_cli/{name}.py"):
        return main
    return sys.modules.get(f"fairseq_cli.{name}")
