"""Building the optimizer and the schedule. fairseq ends a bad combination with a traceback."""

from collections.abc import Callable

import torch
from fairseq.optim import AMPOptimizer
from fairseq.trainer import Trainer

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.optim.muon import mark_matrices
from fairseq_mixlingual.plugin.patches.amp_scaler import repair_scaler
from fairseq_mixlingual.plugin.wrapping import is_ours, wrap


def _build(original: Callable[..., None], trainer: Trainer) -> None:
    """Any task may use our optimizers and our schedule, so those get what they need first."""
    if getattr(trainer.cfg.optimizer, "_name", None) == "muon":
        mark_matrices(trainer.get_model())
    if is_ours(trainer):
        _build_or_refuse(original, trainer)
        if isinstance(trainer.optimizer, AMPOptimizer):
            repair_scaler(trainer.optimizer, trainer.cfg.common, trainer.device)
    else:
        original(trainer)
    if hasattr(trainer.lr_scheduler, "seconds"):  # the one clock that all ranks agree on
        trainer.lr_scheduler.seconds = trainer.cumulative_training_time


def _build_or_refuse(original: Callable[..., None], trainer: Trainer) -> None:
    cfg = trainer.cfg
    trainer.model  # noqa: B018 (it joins the ranks, where a failure is no fault of these flags)
    try:
        original(trainer)
    except (InputError, torch.OutOfMemoryError):
        raise
    except Exception as error:  # nothing but the flags goes into it
        reason = " ".join(str(error).split()) or type(error).__name__
        chosen = f"--optimizer {cfg.optimizer._name} with --lr-scheduler {cfg.lr_scheduler._name}"
        if reason.startswith("Unsupported optimizer"):
            half = "bf16" if cfg.common.bf16 else "fp16"
            raise InputError(
                f"--optimizer {cfg.optimizer._name} has no --memory-efficient-{half}; "
                f"use --{half}, or --optimizer adam"
            ) from None
        raise InputError(f"{chosen} cannot start with these flags: {reason}") from None


def install() -> None:
    wrap(Trainer, "_build_optimizer", _build)
