"""fairseq opens --log-file again for each epoch, so the tenth writes every line ten times."""

import logging
from collections.abc import Callable

from fairseq.logging import progress_bar
from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.wrapping import wrap


def _begin_epoch(original: Callable[..., None], trainer: Trainer, epoch: int) -> None:
    files = [each for each in progress_bar.logger.handlers if type(each) is logging.FileHandler]
    for handler in files[:-1]:
        if handler.baseFilename == files[-1].baseFilename:
            progress_bar.logger.removeHandler(handler)
            handler.close()
    original(trainer, epoch)


def install() -> None:
    wrap(Trainer, "begin_epoch", _begin_epoch, if_ours="self")
