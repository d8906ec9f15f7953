"""Reading a checkpoint without fairseq. One file is a whole model: it carries its vocabulary."""

import pickle
from pathlib import Path
from typing import Any

import torch

from fairseq_mixlingual.checkpoints.saving import save_state
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.growth import grow_embedding
from fairseq_mixlingual.models.shape import Shape, UniLMShape
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


class Checkpoint:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.state = read_state(self.path)
        self.task = TaskState.from_dict(self.state.get("task_state"), path)
        self.arch: str = self.state["cfg"]["model"]["_name"]
        kind = UniLMShape if self.arch.startswith("unilm") else Shape
        self.shape = kind.from_config(self.state["cfg"]["model"])

    def model(self) -> Transformer | UniLM:
        vocabulary = self.task.vocabulary
        network: Any = UniLM if isinstance(self.shape, UniLMShape) else Transformer
        model = network(self.shape, len(vocabulary), vocabulary.pad)
        model.load_state_dict(self.state["model"])
        return model.eval()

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


def extend_checkpoint(source: Path, destination: Path, vocabulary: Vocabulary) -> None:
    """Copy a checkpoint, grown to a vocabulary with more languages, to fine-tune from."""
    checkpoint = Checkpoint(source)
    checkpoint.check_ancestor_of(vocabulary)
    state = checkpoint.state
    grow_embedding(state["model"], vocabulary)
    state["task_state"]["vocabulary"] = vocabulary.to_dict()
    state.pop("last_optimizer_state", None)  # it has the old size
    save_state(state, destination)


def read_state(path: Path) -> dict[str, Any]:
    """Weights are mapped, not copied, and no code in the file is run."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; name a checkpoint, such as checkpoint_best.pt")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{path} holds Python objects, which could run code; this plugin writes none, "
            "so name a checkpoint that it wrote"
        ) from None
    except PermissionError:
        raise
    except (EOFError, OSError, RuntimeError, ValueError):
        raise InputError(f"{path} is cut short or is not a checkpoint; name a whole one") from None
    return state if isinstance(state, dict) else {}
