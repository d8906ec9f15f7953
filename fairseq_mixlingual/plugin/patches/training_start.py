"""fairseq's trainer takes any checkpoint whose weights fit, and ignores one that is missing.

So a mistyped --restore-file trains from scratch, and another vocabulary of the same size trains on
nonsense. This refuses the first, and lets the task check the checkpoint.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.trainer import Trainer

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.wrapping import wrap


def _check_flags(original: Callable[..., Any], cfg: Any, trainer: Trainer, **kwargs: Any) -> Any:
    suffix = trainer.checkpoint_suffix
    named = {}
    if cfg.restore_file != "checkpoint_last.pt":
        named["--restore-file"] = cfg.restore_file.replace(".pt", f"{suffix}.pt")
    elif not Path(cfg.save_dir, f"checkpoint_last{suffix}.pt").exists():
        named["--finetune-from-model"] = cfg.finetune_from_model
        named["--continue-once"] = cfg.continue_once
    for flag, path in named.items():
        if path is not None and not Path(path).is_file():
            raise InputError(f"{flag} {path} is not a file; correct the path")
    return original(cfg, trainer, **kwargs)


def _check_contents(
    original: Callable[..., Any],
    trainer: Trainer,
    filename: str,
    reset_optimizer: bool = False,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if hasattr(trainer.task, "check_start") and Path(filename).is_file():
        trainer.task.check_start(filename, trainer.get_model(), resume=not reset_optimizer)
    return original(trainer, filename, reset_optimizer, *args, **kwargs)


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _check_flags)
    wrap(Trainer, "load_checkpoint", _check_contents)
