"""The compiled loops of native.c. They are built on x86 Linux, if there is a compiler."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

BLOCK, BEAMS = 64, 4  # as in native.c


@cache
def library() -> Any:
    """The build for the instructions that torch uses, or None."""
    name = f"_native_{torch.backends.cpu.get_cpu_capability().lower()}"
    try:
        native = ctypes.CDLL(str(next(Path(__file__).parent.glob(f"{name}.*.so"))))
        parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (AttributeError, OSError, StopIteration):
        return None
    native.use_threads(ctypes.cast(parallel, ctypes.c_void_p))
    native.round_rows.argtypes = [ctypes.c_void_p] * 3 + [ctypes.c_int64] * 3
    native.attend.argtypes = [ctypes.c_void_p] * 8 + [ctypes.c_int64] * 6
    return native


def round_rows(x: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes (..., D), in which 128 stands for 0, and each row's scale (..., 1)."""
    x = x.float().contiguous()
    rounded, scales = torch.empty_like(x, dtype=torch.uint8), x.new_empty((*x.shape[:-1], 1))
    pointers = x.data_ptr(), rounded.data_ptr(), scales.data_ptr()
    library().round_rows(*pointers, scales.numel(), x.size(-1), torch.get_num_threads())
    return rounded, scales


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, scales: Tensor, sources: Tensor, lengths: Tensor
) -> Tensor:
    """(B, K, H * W). native.c gives the shapes of the others, which must be contiguous."""
    queries, threads = queries.float().contiguous(), torch.get_num_threads()
    _, heads, slots, width = values.shape
    mixed, scores = torch.empty_like(queries), queries.new_empty((threads, BEAMS, slots))
    tensors = queries, keys, values, scales, sources, lengths, mixed, scores
    pointers = [tensor.data_ptr() for tensor in tensors]
    library().attend(*pointers, *queries.shape[:2], heads, slots, width, threads)
    return mixed
