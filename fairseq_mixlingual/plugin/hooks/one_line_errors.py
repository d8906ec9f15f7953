"""fairseq's commands end a user's mistake with a traceback. This prints the message alone."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from torch.multiprocessing import ProcessRaisedException

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin import events


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        exit_with_error(str(error))
    except ProcessRaisedException as error:  # on several GPUs, a rank's traceback comes as text
        kind, _, message = str(error).strip().rpartition("\n")[2].partition(": ")
        if kind != f"{InputError.__module__}.{InputError.__name__}":
            raise
        exit_with_error(message)


@contextmanager
def naming_files() -> Iterator[None]:
    """A file that a flag names, such as --log-file, is the user's to mend."""
    try:
        yield
    except OSError as error:
        if not error.filename:
            raise
        raise InputError(f"{error.filename}: {error.strerror}") from None


def exit_with_error(message: str, status: int = 1) -> NoReturn:
    events.emit("error", message=message)
    sys.stdout.flush()
    print(f"error: {message}", file=sys.stderr)
    raise SystemExit(status)
