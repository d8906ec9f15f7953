"""SIGTERM ends fairseq-train at once. With this, it finishes the update, saves, and exits.

The status is that of a process that the signal ended, so that a pipeline stops too.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.distributed import utils
from fairseq.trainer import Trainer
from torch.multiprocessing import ProcessExitedException

from fairseq_mixlingual.plugin.wrapping import running_command

logger = logging.getLogger(__name__)

STOPPED = 128 + signal.SIGTERM

_asked = threading.Event()


def listen() -> None:
    """Only fairseq-train acts on the signal, so a program with a loop of its own is left alone."""
    if running_command("train") and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: _asked.set())
        if hasattr(signal, "sigwaitinfo"):
            os.register_at_fork(after_in_child=_shield_worker)


@contextmanager
def passed_on() -> Iterator[None]:
    """For the process that starts the ranks: it hands them the signal, and waits for their save."""

    def pass_on(*_: Any) -> None:
        if not (ranks := multiprocessing.active_children()):
            raise SystemExit(STOPPED)
        for rank in ranks:
            rank.terminate()

    in_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, pass_on) if in_main else None
    try:
        yield
    except ProcessExitedException as error:
        if error.exit_code not in (STOPPED, -signal.SIGTERM):
            raise
        raise SystemExit(STOPPED) from None
    finally:
        if in_main:
            signal.signal(signal.SIGTERM, before)


def _shield_worker() -> None:
    """Schedulers signal the loader's workers too, and a dead worker would crash the trainer."""

    def obey_only_the_trainer() -> None:
        while signal.sigwaitinfo([signal.SIGTERM]).si_pid != os.getppid():
            pass
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    threading.Thread(target=obey_only_the_trainer, daemon=True).start()


def stop_if_asked(cfg: Any, trainer: Trainer, epoch_itr: Any) -> None:
    if _on_any_rank(_asked.is_set(), trainer):
        checkpoint_utils.save_checkpoint(cfg.checkpoint, trainer, epoch_itr, None)
        if trainer.is_data_parallel_master:
            unsaved = cfg.checkpoint.no_save or cfg.checkpoint.no_last_checkpoints
            logger.warning(
                f"stopped by SIGTERM after {trainer.get_num_updates()} updates; "
                + ("the flags forbid saving them" if unsaved else "run the command again to go on")
            )
        _on_any_rank(True, trainer)  # waits for the save: torchrun ends all ranks when one exits
        raise SystemExit(STOPPED)


def _on_any_rank(fact: bool, trainer: Trainer) -> bool:
    if trainer.data_parallel_world_size == 1:
        return fact
    count = torch.tensor([int(fact)], device=trainer.device)
    return bool(utils.all_reduce(count, trainer.data_parallel_process_group))
