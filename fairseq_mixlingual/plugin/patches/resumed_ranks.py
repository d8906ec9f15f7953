"""With torch's safe loading, a run on several ranks cannot resume or start from a checkpoint.

The first rank sends it to the others as Python objects, which they refuse. So each reads the file.
"""

from collections.abc import Callable
from typing import Any

from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.patches.wrapping import wrap


def _load(original: Callable[..., Any], trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
    trainer.cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
    return original(trainer, *args, **kwargs)


def install() -> None:
    wrap(Trainer, "load_checkpoint", _load)
