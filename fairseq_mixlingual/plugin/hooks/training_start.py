"""How fairseq-train starts from a checkpoint, or from none.

Its trainer takes any checkpoint whose weights fit, and ignores one that is missing. So a mistyped
--restore-file trains from scratch, and another vocabulary of the same size trains on nonsense. This
refuses the first, and lets the task check the checkpoint.
"""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.trainer import Trainer

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint, allowing_flags
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.hooks import sigterm
from fairseq_mixlingual.plugin.hooks.stock_flags import RESETS, option
from fairseq_mixlingual.plugin.wrapping import wrap

logger = logging.getLogger(__name__)

# A checkpoint holds its place in an epoch as a count of batches, which these flags change.
BATCHING = {
    "dataset": ("max_tokens", "batch_size", "required_batch_size_multiple"),
    "distributed_training": ("distributed_world_size",),
    "optimization": ("update_freq",),
    "task": ("epoch_size", "max_pairs"),
}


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
    _refuse_to_lose_a_requeued_run(cfg, starting_checkpoint(cfg, trainer.checkpoint_suffix))
    if trainer.cfg.optimization.use_bmuf and trainer.task.cfg.validate_interval_minutes:
        raise InputError("--use-bmuf's ranks share no clock; leave out --validate-interval-minutes")
    if trainer.is_data_parallel_master:
        for left_by_a_kill in Path(cfg.save_dir).glob(".checkpoint*.partial"):
            left_by_a_kill.unlink()
    extra_state, epoch = original(cfg, trainer, **kwargs)
    _stop_if_finished(trainer)
    _require_an_update(trainer.cfg, len(epoch), len(epoch.frozen_batches))
    _warn_of_long_warmup(trainer)
    sigterm.listen()  # until now there was nothing to lose, so the signal kept its meaning
    return extra_state, epoch


def _refuse_to_lose_a_requeued_run(cfg: Any, start: Path | None) -> None:
    """SLURM runs the same command again, which with these flags would start over each time."""
    last = Path(cfg.save_dir, f"checkpoint_last{cfg.checkpoint_suffix}.pt")
    if int(os.environ.get("SLURM_RESTART_COUNT", 0)) and start and last.exists():
        flags = [option(name) for name in RESETS if cfg[name]]
        for flag in flags if start.samefile(last) else ["--restore-file"]:
            raise InputError(
                f"the job was requeued, and {flag} would undo the work in {last}; submit it "
                "again without that flag, or with --continue-once or --finetune-from-model"
            )


def _stop_if_finished(trainer: Trainer) -> None:
    """Started again, a run that has reached its end would make one more update, every time."""
    limits, updates = trainer.cfg.optimization, trainer.get_num_updates()
    hours = trainer._previous_training_time / 3600 if updates else 0
    if 0 < limits.max_update <= updates or 0 < limits.stop_time_hours < hours:
        logger.info(f"nothing to do: the run has made its {updates} updates")
        raise SystemExit(0)


def _require_an_update(cfg: Any, own_batches: int, batches: int) -> None:
    if cfg.optimization.skip_remainder_batch and own_batches <= max(cfg.optimization.update_freq):
        flag = "--skip-remainder-batch"
    elif (
        cfg.dataset.grouped_shuffling and batches < cfg.distributed_training.distributed_world_size
    ):
        flag = "--grouped-shuffling"
    else:
        return
    raise InputError(f"{flag} leaves nothing of an epoch of {batches} batches; leave it out")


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
    arguments = trainer, filename, reset_optimizer, *args
    if not Path(filename).is_file():
        return original(*arguments, **kwargs)
    cfg, start = trainer.cfg, trainer.task.start
    if not (start and start.path == Path(filename)):
        start = Checkpoint(filename)
    trainer.task.check_start(start, trainer.get_model(), resume=not reset_optimizer)
    advice = "use the flags that it was trained with, or --finetune-from-model and a new --save-dir"
    if not reset_optimizer and (own := _optimizer_of(start)) != cfg.optimizer._name:
        raise InputError(f"{filename} has the state of --optimizer {own}; {advice}")
    # The first rank would send it to the others as Python objects, which safe loading refuses.
    cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
    averaging = cfg.ema.store_ema  # fairseq would crash as it starts one from a checkpoint
    cfg.ema.store_ema = averaging and "ema" in start.state["extra_state"]
    try:
        with allowing_flags():
            extra_state = original(*arguments, **kwargs)
    except InputError:
        raise
    except (AssertionError, KeyError, ValueError) as error:  # another precision, schedule or freeze
        if reset_optimizer:
            raise
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"{filename} cannot be resumed so ({reason}); {advice}") from None
    finally:
        cfg.ema.store_ema = averaging
    if reset_optimizer:  # fairseq would count the earlier run's hours against --stop-time-hours
        trainer._previous_training_time = 0
    if not (reset_optimizer or cfg.checkpoint.reset_dataloader):
        _restart_epoch_if_batches_changed(start, cfg, extra_state["train_iterator"])
    return extra_state


def _optimizer_of(checkpoint: Checkpoint) -> str:
    flags = checkpoint.state["cfg"]["optimizer"]
    return flags["_name"] if isinstance(flags, dict) else flags._name


def _restart_epoch_if_batches_changed(start: Checkpoint, cfg: Any, place: dict[str, Any]) -> None:
    changes = [
        f"{option(name)} was {before} and is now {cfg[group][name]}"
        for group, names in BATCHING.items()
        for name in names
        if (before := start.state["cfg"][group].get(name)) != cfg[group][name]
    ]
    if changes:
        place["iterations_in_epoch"] = 0
        logger.warning(
            f"{', and '.join(changes)}: the batches differ from those of {start.path}, so the run "
            f"goes on from the start of epoch {place['epoch']}"
        )


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _start, if_ours="trainer")
    wrap(Trainer, "load_checkpoint", _load, if_ours="self")
