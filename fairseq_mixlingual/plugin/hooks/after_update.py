"""What fairseq-train does after each update. It validates by epochs or updates, never by time."""

from collections.abc import Callable
from typing import Any

from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.hooks import sigterm
from fairseq_mixlingual.plugin.wrapping import running_command, wrap


def _validate_and_save(
    original: Callable[..., Any],
    cfg: Any,
    trainer: Trainer,
    task: Any,
    epoch_itr: Any,
    valid_subsets: list[str],
    end_of_epoch: bool,
) -> Any:
    seconds = trainer.cumulative_training_time()
    if trainer.is_data_parallel_master:
        task.report_progress(seconds)
    end_of_epoch = task.is_time_to_validate(seconds, epoch_itr.epoch, end_of_epoch)
    losses, finished = original(cfg, trainer, task, epoch_itr, valid_subsets, end_of_epoch)
    if not finished:
        sigterm.stop_if_asked(cfg, trainer, epoch_itr)
    return losses, finished


def install() -> None:
    if command := running_command("train"):
        wrap(command, "validate_and_save", _validate_and_save, if_ours="task")
