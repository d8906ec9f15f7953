"""How a failure reaches the user."""

import importlib
import inspect
import re
from collections.abc import Callable, Collection
from functools import wraps
from types import ModuleType
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_FLAG = re.compile(r"`[^`]*`|(?<![\w/-])(--[a-z][a-z0-9-]*|-[st])(?![\w/-])")
_OTHER_NAMES = {"-s": "source_lang", "-t": "target_lang", "--from": "start"}
WITHHELD = 3  # the exit status of a command that ran to its end, but cannot vouch for a result


class InputError(ValueError):
    """A file, flag or argument is wrong. The message is one line: where, what, and the remedy."""

    @property
    def with_flags(self) -> str:
        """The message for a user of the command, also after `naming_arguments`."""
        return str(vars(self).get("_with_flags", self))


class FatalError(InputError):
    """It is no fault of one text, so a job stops at once instead of trying the others."""


class WrongTypeError(InputError, TypeError):
    """An argument of the wrong type, which Python's convention makes a TypeError too."""


def with_argument_names(message: str, names: Collection[str]) -> str:
    """Each flag that stands for one of these arguments becomes its name. A quoted command stays."""

    def replacement(found: re.Match[str]) -> str:
        flag = found[1] or ""
        name = _OTHER_NAMES.get(flag, flag.lstrip("-").replace("-", "_"))
        return f"`{name}`" if name in names else found[0]

    return _FLAG.sub(replacement, message)


def naming_arguments(
    *keywords: str,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """For a public function. Messages are written with flags, and its callers get argument names.

    `keywords` are those that it takes beside the ones in its signature.
    """

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        names = {*inspect.signature(function).parameters, *keywords}

        @wraps(function)
        def decorated(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            try:
                return function(*args, **kwargs)
            except InputError as error:
                vars(error)["_with_flags"] = error.with_flags
                error.args = (with_argument_names(str(error), names),)
                raise

        return decorated

    return decorate


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs the {module.partition('.')[0]} library; "
            f"`pip install 'fairseq-mixlingual[{extra}]'`"
        ) from None
