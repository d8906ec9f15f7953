"""The mean of several checkpoints."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError

logger = logging.getLogger(__name__)


def average(checkpoints: Sequence[Checkpoint]) -> dict[str, Any]:
    """The state of the one that was trained longest, with the mean weights and no optimizer.

    LoRA's adapters are merged first, since the mean of products is no product of means.
    """
    latest = max(checkpoints, key=lambda each: each.updates)
    for number, checkpoint in enumerate(checkpoints):
        _check_alike(checkpoint, latest)
        for earlier in checkpoints[:number]:
            if _same_weights(earlier, checkpoint):  # checkpoint_best.pt is a copy of another
                logger.warning(f"{checkpoint.path} equals {earlier.path}, so it counts twice")

    means: dict[int, Tensor] = {}  # by address, so that tied weights are stored once
    for name, weight in latest.weights.items():
        if weight.data_ptr() not in means:
            total = torch.zeros_like(weight, dtype=torch.float64)
            for checkpoint in checkpoints:
                total += checkpoint.weights[name]
            means[weight.data_ptr()] = (total / len(checkpoints)).to(weight.dtype)
    weights = {name: means[weight.data_ptr()] for name, weight in latest.weights.items()}
    return {**latest.without_training_state(), "model": weights}


def _same_weights(first: Checkpoint, second: Checkpoint) -> bool:
    others = second.weights
    return all(weight.equal(others[name]) for name, weight in first.weights.items())


def _check_alike(one: Checkpoint, other: Checkpoint) -> None:
    ours, theirs = _traits(one), _traits(other)
    for name, value in ours.items():
        if value != theirs[name]:
            raise InputError(
                f"{one.path} has {name} {value}, but {other.path} has {theirs[name]}; "
                "average checkpoints of one run"
            )


def _traits(checkpoint: Checkpoint) -> dict[str, object]:
    task, sizes = checkpoint.task, asdict(checkpoint.shape)
    return {
        "--task": checkpoint.arch.partition("_")[0],
        "vocabulary": task.vocabulary.hash,
        "the origin": task.origin.get("name"),
        **{f"--{name.replace('_', '-')}": value for name, value in sizes.items()},
        "the objectives": ", ".join(sorted(map(str, task.routes))),
    }
