"""fairseq's --bf16 switches on --tpu, and so crashes on a GPU or a CPU."""

import importlib.util
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from fairseq import options

from fairseq_mixlingual.compat.wrapping import wrap


def _parse(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    parsed = original(*args, **kwargs)
    flags = parsed if isinstance(parsed, Namespace) else parsed[0]
    if getattr(flags, "bf16", False) and not importlib.util.find_spec("torch_xla"):
        flags.tpu = False
    return parsed


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse)
