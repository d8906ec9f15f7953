"""What both networks need in order to be fairseq models."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.models import BaseFairseqModel, register_model_architecture
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.growth import grow_embedding
from fairseq_mixlingual.models.shape import Sizes
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


class RegisteredModel(BaseFairseqModel):
    vocabulary: Vocabulary

    def get_normalized_probs(
        self, net_output: tuple[Tensor, Any], log_probs: bool, sample: Any = None
    ) -> Tensor:
        return (F.log_softmax if log_probs else F.softmax)(net_output[0], -1, dtype=torch.float32)

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """By now the task has checked that the weights' vocabulary is ours or an ancestor."""
        grow_embedding(state_dict, self.vocabulary)

    def prepare_for_inference_(self, cfg: Any) -> None:
        super().prepare_for_inference_(cfg)
        if cfg.common.bf16:  # fairseq-generate applies only --fp16
            self.bfloat16()


def require_task(task: Any, name: str, user: str) -> None:
    if getattr(task, "name", None) != name:
        raise InputError(f"{user} needs `--task {name}`")


def register_architectures(model: str, shapes: Mapping[str, Sizes]) -> None:
    for name, shape in shapes.items():
        register_model_architecture(model, name)(partial(_fill_defaults, shape))


def _fill_defaults(shape: Sizes, args: Any) -> None:
    for name, value in asdict(shape).items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)
