"""fairseq's --bf16 switches on --tpu, and so crashes on a GPU or a CPU.

Its --fp16 trains only on a GPU, and elsewhere fails with a traceback that does not say so.
"""

import importlib.util
from argparse import Namespace
from collections.abc import Callable
from typing import Any

import torch
from fairseq.trainer import Trainer

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.wrapping import wrap


def undo_tpu(flags: Namespace) -> None:
    if getattr(flags, "bf16", False) and not importlib.util.find_spec("torch_xla"):
        flags.tpu = False


def _start(
    original: Callable[..., None], trainer: Trainer, cfg: Any, *args: Any, **kw: Any
) -> None:
    if cfg.common.fp16 and (cfg.common.cpu or not torch.cuda.is_available()):
        raise InputError("--fp16 trains only on a GPU; use --bf16, or leave it out")
    original(trainer, cfg, *args, **kw)


def install() -> None:
    wrap(Trainer, "__init__", _start)
