"""How a failure reaches the user."""

import importlib
from types import ModuleType

WITHHELD = 3  # the exit status of a command that ran to its end, but cannot vouch for a result


class InputError(ValueError):
    """A file, flag or argument is wrong. The message is one line: where, what, and the cure."""


class WrongTypeError(InputError, TypeError):
    """An argument of the wrong type, which Python's convention makes a TypeError too."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs the {module.partition('.')[0]} library; "
            f"`pip install 'fairseq-mixlingual[{extra}]'`"
        ) from None
