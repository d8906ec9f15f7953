"""With --update-freq on several ranks, fairseq miscounts the last update of an epoch.

A rank that runs out of batches gets empty ones. If its last batch is empty, fairseq leaves all its
tokens out of the log and out of the gradient's divisor, though the earlier batches were real.
"""

from collections.abc import Callable
from typing import Any

from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.wrapping import wrap


def _step(
    original: Callable[..., Any], trainer: Trainer, samples: list[Any], *args: Any, **kwargs: Any
) -> Any:
    samples = [sample for sample in samples if sample] or samples
    return original(trainer, samples, *args, **kwargs)


def install() -> None:
    wrap(Trainer, "train_step", _step, if_ours="self")
