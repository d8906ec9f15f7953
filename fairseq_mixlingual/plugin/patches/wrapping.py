"""Replacing one of fairseq's functions by a wrapper around it."""

from collections.abc import Callable
from functools import wraps
from typing import Any


def wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """From now on, `owner.name(...)` calls `wrapper(original, ...)`."""
    original = getattr(owner, name)

    @wraps(original)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, wrapped)
