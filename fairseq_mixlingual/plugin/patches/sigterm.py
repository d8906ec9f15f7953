"""SIGTERM ends fairseq-train at once. With this, it finishes the update, saves, and exits.

The status is that of a process that the signal ended, so that a pipeline stops too.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

import torch
from fairseq import checkpoint_utils
from fairseq.distributed import utils
from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.patches.wrapping import wrap

logger = logging.getLogger(__name__)

_asked = threading.Event()


def _listen(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Until the checkpoint is loaded there is nothing to lose, so the signal keeps its meaning."""
    loaded = original(*args, **kwargs)
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, lambda *_: _asked.set())
        if hasattr(signal, "sigwaitinfo"):
            os.register_at_fork(after_in_child=_shield_worker)
    return loaded


def _shield_worker() -> None:
    """Schedulers signal the loader's workers too, and a dead worker would crash the trainer."""

    def obey_only_the_trainer() -> None:
        while signal.sigwaitinfo([signal.SIGTERM]).si_pid != os.getppid():
            pass
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    threading.Thread(target=obey_only_the_trainer, daemon=True).start()


def _after_update(
    original: Callable[..., Any], cfg: Any, trainer: Trainer, task: Any, epoch_itr: Any, *args: Any
) -> Any:
    losses, finished = original(cfg, trainer, task, epoch_itr, *args)
    if not finished and _on_any_rank(_asked.is_set(), trainer):
        checkpoint_utils.save_checkpoint(cfg.checkpoint, trainer, epoch_itr, None)
        _on_any_rank(True, trainer)  # waits for the save: torchrun ends all ranks when one exits
        if trainer.is_data_parallel_master:
            logger.warning(
                f"stopped by SIGTERM after {trainer.get_num_updates()} updates; "
                "run the command again to go on"
            )
        raise SystemExit(128 + signal.SIGTERM)
    return losses, finished


def _on_any_rank(fact: bool, trainer: Trainer) -> bool:
    if trainer.data_parallel_world_size == 1:
        return fact
    count = torch.tensor([int(fact)], device=trainer.device)
    return bool(utils.all_reduce(count, trainer.data_parallel_process_group))


def install() -> None:
    # Importing the command would reconfigure logging, so it is repaired only where it is running.
    for command in map(sys.modules.get, ("fairseq_cli.train", "__main__")):
        if hasattr(command, "validate_and_save"):
            wrap(command, "validate_and_save", _after_update)
            wrap(checkpoint_utils, "load_checkpoint", _listen)
            return
