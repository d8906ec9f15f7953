"""fairseq copies a checkpoint over checkpoint_last.pt in place, so a kill then ruins the run.

Nor does it wait for the disk, and after a failed write it tries again at the end of the same file.
"""

import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fairseq import checkpoint_utils
from fairseq.file_io import PathManager
from fairseq.trainer import Trainer

from fairseq_mixlingual.checkpoints.saving import durable_write, save_state
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.wrapping import wrap, wrapping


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
    for group, flags in obj["cfg"].items():
        if isinstance(flags, Namespace):  # of an older optimizer; plain torch.load would refuse it
            obj["cfg"][group] = vars(flags)
    if not PathManager.supports_rename(filename):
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


def _save_and_copy(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with wrapping(PathManager, "copy", _copy):
        return original(*args, **kwargs)


def _save_one(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with wrapping(checkpoint_utils, "torch_persistent_save", _save):
        return original(*args, **kwargs)


def install() -> None:
    wrap(checkpoint_utils, "save_checkpoint", _save_and_copy, if_ours="trainer")
    wrap(Trainer, "save_checkpoint", _save_one, if_ours="self")
