"""With --cpu on a machine that has a GPU, fairseq sums the gradients' norms on that GPU.

That takes memory on a card that the run was told to leave alone, and --clip-norm then crashes.
"""

from collections.abc import Callable

import torch
from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.wrapping import wrap, wrapping


def _clip(original: Callable[..., torch.Tensor], trainer: Trainer, limit: float) -> torch.Tensor:
    with wrapping(torch.cuda, "is_available", lambda _: trainer.cuda):
        return original(trainer, limit)


def install() -> None:
    wrap(Trainer, "clip_grad_norm", _clip, if_ours="self")
