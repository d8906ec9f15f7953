"""Reading a checkpoint without fairseq. One file is a whole model: it carries its vocabulary."""

import pickle
from argparse import Namespace
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints.privacy import without_folders
from fairseq_mixlingual.checkpoints.saving import save_state
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.checksums import is_archive, is_whole_archive
from fairseq_mixlingual.files.stored import reporting_damage
from fairseq_mixlingual.models.growth import grow_embedding
from fairseq_mixlingual.models.lora import merge_lora
from fairseq_mixlingual.models.shape import shape_of
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


class Checkpoint:
    def __init__(self, path: str | Path, state: dict[str, Any] | None = None) -> None:
        """With a `state`, such as that of a public model, `path` is only its name."""
        self.path = Path(path)
        self.state = read_state(self.path) if state is None else state
        with reporting_damage(_damaged(path)):
            self.task = TaskState.from_dict(self.state.get("task_state"), path)
            msgspec.convert(self.state["model"], dict[str, Tensor])
            self.updates = msgspec.convert(self.state["optimizer_history"][-1]["num_updates"], int)
            self.arch = msgspec.convert(self.state["cfg"]["model"]["_name"], str)
            self.model_type = self.task.model_type(self.arch)
            self.shape = shape_of(self.state["cfg"]["model"])

    @cached_property
    def weights(self) -> dict[str, Tensor]:
        """The model's weights, with any LoRA adapters merged into them, and tied ones as one.

        fairseq saves a copy for each name of a weight that was on a GPU or in half precision.
        """
        ties = {"decoder.embed_tokens.weight": "encoder.embed_tokens.weight"}
        if network := self.task.network:
            ties = {
                f"network.{name}": f"network.{owner}" for name, owner in network["ties"].items()
            }
        with reporting_damage(_damaged(self.path)):
            weights = merge_lora(self.state["model"], getattr(self.shape, "lora_scale", 0))
            return weights | {name: weights[own] for name, own in ties.items() if name in weights}

    @property
    def parameters(self) -> int:
        """Tied weights count once."""
        return sum({each.data_ptr(): each.numel() for each in self.weights.values()}.values())

    def without_training_state(self) -> dict[str, Any]:
        """A state to generate with or to fine-tune from: merged weights, and no optimizer.

        It is fit to share, since it names none of the user's folders.
        """
        state = {key: value for key, value in self.state.items() if key != "last_optimizer_state"}
        state["model"], state["cfg"] = dict(self.weights), without_folders(state["cfg"])
        state["task_state"] = self.task.to_dict()
        if "lora_rank" in state["cfg"]["model"]:
            state["cfg"]["model"]["lora_rank"] = 0
        return state

    def check_ancestor_of(self, vocabulary: Vocabulary) -> None:
        """Refuse a vocabulary that is not this checkpoint's, with or without more languages."""
        own = self.task.vocabulary
        if vocabulary.extends(own):
            return
        if own.extends(vocabulary):
            raise InputError(
                f"{self.path} has languages that the data's vocabulary lacks; "
                "use the data-bin that `mixlingual add-language` extended"
            )
        raise different_vocabularies(self.path, own, vocabulary)


def different_vocabularies(where: object, own: Vocabulary, data: Vocabulary) -> InputError:
    return InputError(
        f"{where} has vocabulary {own.hash}, but the data has {data.hash}; "
        "use the data-bin that it was trained on"
    )


def extend_checkpoint(checkpoint: Checkpoint, destination: Path, vocabulary: Vocabulary) -> None:
    """Copy a checkpoint, grown to a vocabulary with more languages, to fine-tune from."""
    checkpoint.check_ancestor_of(vocabulary)
    state = checkpoint.without_training_state()  # the optimizer's has the old size
    grow_embedding(state["model"], vocabulary)
    state["task_state"] = replace(checkpoint.task, vocabulary=vocabulary).to_dict()
    save_state(state, destination)


def allowing_flags() -> AbstractContextManager[Any]:
    """fairseq stores the flags of its older optimizers as a Namespace, which is only data."""
    return torch.serialization.safe_globals([Namespace])


def read_state(path: Path) -> dict[str, Any]:
    """Weights are mapped, not copied, and no code in the file is run. Damage is an error."""
    if not path.is_file():
        raise InputError(
            f"{path} is not a file; name a checkpoint, such as checkpoint_best.pt, "
            "or write one with `mixlingual import`"
        )
    not_whole = f"{path} is cut short or is not a checkpoint; name a whole one"
    if not is_whole_archive(path):
        raise InputError(_damaged(path) if is_archive(path) else not_whole)
    try:
        with allowing_flags():
            state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} holds Python objects, which could run code; this plugin writes none, "
            "so name a checkpoint that it wrote"
        ) from None
    except PermissionError:
        raise
    except (EOFError, OSError, RuntimeError, ValueError):
        raise InputError(not_whole) from None
    return state if isinstance(state, dict) else {}


def _damaged(path: str | Path) -> str:
    return f"{path} is damaged; restore it from a copy, or use another checkpoint in its place"
