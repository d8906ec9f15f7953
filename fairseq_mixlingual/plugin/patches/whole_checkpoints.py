"""fairseq copies a checkpoint over checkpoint_last.pt in place, so a kill then ruins the run.

Nor does it wait for the disk, and after a failed write it tries again at the end of the same file.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from fairseq_mixlingual.checkpoints.saving import durable_write, save_state
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.wrapping import wrap


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}; the earlier checkpoints are whole, "
            "so make room and run the command again"
        ) from None


def _save(
    original: Callable[..., None], obj: Any, filename: str, async_write: bool = False
) -> None:
    if async_write or not PathManager.supports_rename(filename):
        original(obj, filename, async_write)
    else:
        with _explained(filename):
            save_state(obj, filename)


def _copy(
    original: Callable[..., Any], src_path: str, dst_path: str, overwrite: bool = False
) -> Any:
    if not (overwrite and all(map(PathManager.supports_rename, (src_path, dst_path)))):
        return original(src_path, dst_path, overwrite)
    with _explained(dst_path), open(src_path, "rb") as source, durable_write(dst_path) as copy:
        shutil.copyfileobj(source, copy, 1 << 20)
    return True


def _start(original: Callable[..., None], save_dir: str) -> None:
    for left_by_a_kill in Path(save_dir).glob(".checkpoint*.partial"):
        left_by_a_kill.unlink()
    original(save_dir)


def install() -> None:
    wrap(checkpoint_utils, "torch_persistent_save", _save)
    wrap(PathManager, "copy", _copy)
    wrap(checkpoint_utils, "verify_checkpoint_directory", _start)
