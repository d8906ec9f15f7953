"""The one exception that users are meant to see."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """A file, flag or argument is wrong. The message is one line: where, what, and the cure."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs the {module.partition('.')[0]} library; "
            f"`pip install 'fairseq-mixlingual[{extra}]'`"
        ) from None
