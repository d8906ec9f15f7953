"""Warnings and skipped batches as `events`. The task reports its progress itself."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from fairseq.trainer import Trainer

from fairseq_mixlingual.files.locks import locked
from fairseq_mixlingual.plugin import events
from fairseq_mixlingual.plugin.wrapping import wrap

_until_exit = ExitStack()


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        events.emit("warning", message=record.getMessage())


def _log_oom(original: Callable[..., None], trainer: Trainer, error: Exception) -> None:
    events.emit("out of memory")
    original(trainer, error)


def install() -> None:
    if lock := os.environ.pop(events.LOCK_VARIABLE, None):  # so that no further rank asks for it
        _until_exit.enter_context(locked(Path(lock)))
    if events.FILE_VARIABLE in os.environ:
        logging.getLogger("fairseq_mixlingual").addHandler(_Warnings(logging.WARNING))
        wrap(Trainer, "_log_oom", _log_oom, if_ours="self")
