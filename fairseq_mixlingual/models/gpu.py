"""What would make work on a GPU slow, in silence."""

import gc
import logging
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

logger = logging.getLogger(__name__)


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """cuDNN compiles a kernel for each shape, and every batch and step here has a new one."""
    before = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(before)


@cache
def warn_of_unusable_gpu() -> None:
    """Work would fall to the CPU, and take weeks."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or torch.cuda.is_available() or not shutil.which("nvidia-smi"):
        return
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    found = subprocess.run(query, capture_output=True, text=True, errors="replace")
    if found.returncode == 0 and found.stdout.strip():
        name, _, driver = found.stdout.splitlines()[0].rpartition(", ")
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU"
        logger.warning(
            f"this runs on the CPU: torch {torch.__version__}, built for {build}, cannot use the "
            f"{name} with driver {driver}; shell/install.sh chooses a torch that fits the driver"
        )


def release_gpu_memory() -> None:
    """That of the models which nothing refers to any more, for other processes."""
    gc.collect()
    if torch.cuda.is_initialized():
        torch.cuda.empty_cache()
