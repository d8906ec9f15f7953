"""Writing a checkpoint so that neither a kill nor a full disk leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import torch

from fairseq_mixlingual.files.atomic import atomic_write


@contextmanager
def durable_write(path: str | Path) -> Iterator[IO[bytes]]:
    """`atomic_write`, with the new name on the disk before an older checkpoint can be deleted."""
    with atomic_write(path, "wb") as file:
        yield file
    with suppress(OSError):  # some network file systems cannot sync a folder
        folder = os.open(Path(path).resolve().parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def save_state(state: Any, path: str | Path) -> None:
    with durable_write(path) as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # torch hides a failed write behind "unexpected pos"
            if isinstance(error.__context__, OSError):
                raise error.__context__ from None
            raise
