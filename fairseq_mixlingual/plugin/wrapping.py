"""Replacing one of fairseq's functions by a wrapper around it."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any

from fairseq.tasks import TASK_REGISTRY


def wrap(owner: Any, name: str, wrapper: Callable[..., Any], if_ours: str | None = None) -> None:
    """From now on, `owner.name(...)` calls `wrapper(original, ...)`.

    With `if_ours`, it does so only when the argument of that name passes `is_ours`.
    """
    original = getattr(owner, name)
    signature = inspect.signature(original)

    @wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        if if_ours and not is_ours(signature.bind(*args, **kwargs).arguments[if_ours]):
            return original(*args, **kwargs)
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)


@contextmanager
def wrapping(owner: Any, name: str, wrapper: Callable[..., Any]) -> Iterator[None]:
    """`wrap` for a while, for a function whose arguments do not tell whose task it serves."""
    before = vars(owner)[name]
    wrap(owner, name, wrapper)
    try:
        yield
    finally:
        setattr(owner, name, before)


def is_ours(holder: Any) -> bool:
    """Whether a task, or that of a trainer, a configuration or parsed flags, is the plugin's."""
    task = getattr(holder, "task", holder)
    name = getattr(task, "_name", task)
    return hasattr(TASK_REGISTRY.get(name) if isinstance(name, str) else task, "check_start")


def running_command(name: str) -> ModuleType | None:
    """The module of `fairseq-NAME`, if this process has it, as it has under `python -m` too.

    Importing a command would reconfigure logging, so it is repaired only where it is running.
    """
    main = sys.modules["__main__"]
    file = Path(getattr(main, "__file__", None) or "")
    if main.__name__ == "__main__" and file.match(f"fairseq_cli/{name}.py"):  # not a spawned copy
        return main
    return sys.modules.get(f"fairseq_cli.{name}")
