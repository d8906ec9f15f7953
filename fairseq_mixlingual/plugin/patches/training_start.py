"""How fairseq-train starts from a checkpoint, or from none.

Its trainer takes any checkpoint whose weights fit, and ignores one that is missing. So a mistyped
--restore-file trains from scratch, and another vocabulary of the same size trains on nonsense. This
refuses the first, and lets the task check the checkpoint.
"""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.trainer import Trainer

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches import sigterm
from fairseq_mixlingual.plugin.patches.wrapping import wrap

logger = logging.getLogger(__name__)


def starting_checkpoint(cfg: Any, suffix: str) -> Path | None:
    """The file that fairseq will load, by its own order of precedence."""
    if cfg.restore_file != "checkpoint_last.pt":
        flag, path = "--restore-file", cfg.restore_file.replace(".pt", f"{suffix}.pt")
    elif (last := Path(cfg.save_dir, f"checkpoint_last{suffix}.pt")).exists():
        return last
    elif cfg.continue_once is not None:
        flag, path = "--continue-once", cfg.continue_once
    elif cfg.finetune_from_model is not None:
        flag, path = "--finetune-from-model", cfg.finetune_from_model
    else:
        return None
    if not Path(path).is_file():
        raise InputError(
            f"{flag} {path} is not a file; correct the path, or write a public model's "
            "checkpoint with `mixlingual import`"
        )
    return Path(path)


def _start(original: Callable[..., Any], cfg: Any, trainer: Trainer, **kwargs: Any) -> Any:
    starting_checkpoint(cfg, trainer.checkpoint_suffix)
    loaded = original(cfg, trainer, **kwargs)
    _stop_if_finished(trainer)
    _warn_of_long_warmup(trainer)
    if hasattr(trainer.lr_scheduler, "seconds"):  # the one clock that all ranks agree on
        trainer.lr_scheduler.seconds = trainer.cumulative_training_time
        trainer.lr_step_update()
    sigterm.listen()  # until now there was nothing to lose, so the signal kept its meaning
    return loaded


def _stop_if_finished(trainer: Trainer) -> None:
    """Started again, a run that has reached --max-update would make one more update, every time."""
    if 0 < trainer.cfg.optimization.max_update <= trainer.get_num_updates():
        logger.info(f"nothing to do: the run has made its {trainer.get_num_updates()} updates")
        raise SystemExit(0)


def _warn_of_long_warmup(trainer: Trainer) -> None:
    updates = trainer.cfg.optimization.max_update
    for name in ("warmup_steps", "warmup_updates"):
        given = getattr(trainer.cfg.lr_scheduler, name, None) or 0
        warmup = getattr(trainer.lr_scheduler, name, given)  # --phase-ratio overrides the flag
        if 0 < updates < warmup and trainer.is_data_parallel_master:
            flag = f"--{name.replace('_', '-')}"
            logger.warning(
                f"{flag} {warmup} is longer than the run (--max-update {updates}), so the learning "
                f"rate never reaches --lr; shorten it, as with `{flag} {max(1, updates // 10)}`"
            )


def _load(
    original: Callable[..., Any],
    trainer: Trainer,
    filename: str,
    reset_optimizer: bool = False,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if hasattr(trainer.task, "check_start") and Path(filename).is_file():
        trainer.task.check_start(filename, trainer.get_model(), resume=not reset_optimizer)
    # The first rank would send it to the others as Python objects, which safe loading refuses.
    trainer.cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
    return original(trainer, filename, reset_optimizer, *args, **kwargs)


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _start)
    wrap(Trainer, "load_checkpoint", _load)
