"""fairseq's commands end a user's mistake with a traceback. This prints the message alone."""

import sys
from collections.abc import Callable
from types import TracebackType

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.wrapping import wrap


def _report(
    original: Callable[..., None],
    kind: type[BaseException],
    error: BaseException,
    traceback: TracebackType | None,
) -> None:
    if isinstance(error, InputError):
        sys.stdout.flush()
        print(f"error: {error}", file=sys.stderr)
    else:
        original(kind, error, traceback)


def install() -> None:
    wrap(sys, "excepthook", _report)
