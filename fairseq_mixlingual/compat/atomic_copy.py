"""fairseq copies a checkpoint over checkpoint_last.pt in place, so a kill then ruins the run."""

import os
from collections.abc import Callable
from typing import Any

from fairseq.file_io import PathManager

from fairseq_mixlingual.compat.wrapping import wrap


def _copy(
    original: Callable[..., Any], src_path: str, dst_path: str, overwrite: bool = False
) -> Any:
    if not (overwrite and PathManager.supports_rename(dst_path)):
        return original(src_path, dst_path, overwrite)
    partial = f"{dst_path}.tmp"  # fairseq's own name for a save under way; the next one reuses it
    copied = original(src_path, partial, overwrite)
    os.replace(partial, dst_path)
    return copied


def install() -> None:
    wrap(PathManager, "copy", _copy)
