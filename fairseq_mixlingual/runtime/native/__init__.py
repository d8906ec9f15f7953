"""The compiled loops of this folder. They are built on x86 Linux, if there is a compiler."""

import ctypes
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

_POINTER, _SIZE, _FLOAT = ctypes.c_void_p, ctypes.c_int64, ctypes.c_float
SIGNATURES: dict[str, list[Any]] = {  # each also takes a number of threads
    "round_rows": [_POINTER] * 3 + [_SIZE] * 2,
    "multiply": [_POINTER] * 7 + [_SIZE] * 3,
    "fill_source": [_POINTER] * 6 + [_SIZE] * 6,
    "attend_to_source": [_POINTER] * 9 + [_SIZE] * 6 + [_FLOAT],
    "attend_to_target": [_POINTER] * 7 + [_SIZE] * 6 + [_FLOAT],
}


@cache
def instructions() -> str:
    """Those that torch uses, which name the build."""
    name = torch.backends.cpu.get_cpu_capability().lower()
    has_vnni = getattr(torch.cpu, "_is_vnni_supported", bool)()
    return "avx512_vnni" if name == "avx512" and has_vnni else name


@cache
def library() -> Any:
    """None if it was not built."""
    try:
        native = ctypes.CDLL(str(next(Path(__file__).parent.glob(f"_{instructions()}.*.so"))))
        parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (AttributeError, OSError, StopIteration):
        return None
    native.use_threads(ctypes.cast(parallel, ctypes.c_void_p))
    for name, types in SIGNATURES.items():
        getattr(native, name).argtypes = [*types, _SIZE]
    return native


def call(name: str, tensors: Sequence[Tensor | None], *numbers: float) -> None:
    """The C code checks nothing: each tensor must have the shape and the layout that it states."""
    if not all(each is None or each.is_cpu for each in tensors):
        raise RuntimeError("the compiled loops take only tensors on the CPU")
    pointers = [None if each is None else each.data_ptr() for each in tensors]
    getattr(library(), name)(*pointers, *numbers, torch.get_num_threads())


def round_rows(x: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes (..., D), in which 128 stands for 0, and each row's scale (..., 1)."""
    x = x.float().contiguous()
    rounded, scales = torch.empty_like(x, dtype=torch.uint8), x.new_empty((*x.shape[:-1], 1))
    call("round_rows", (x, rounded, scales), scales.numel(), x.size(-1))
    return rounded, scales
