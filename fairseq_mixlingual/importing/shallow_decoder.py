"""A model with only some of its decoder's layers. A search spends most of its time in those."""

import re
from copy import deepcopy
from dataclasses import replace

import numpy as np

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError

LAYER = re.compile(r"(.*\bdecoder\.(?:block|layers)\.)(\d+)(\..*)")
COUNTS = ("num_decoder_layers", "decoder_layers")  # T5's name for their number, and everyone else's


def with_decoder_layers(checkpoint: Checkpoint, count: int) -> Checkpoint:
    """It keeps the first, the last, and others evenly between (Shleifer and Rush 2020)."""
    state, network = checkpoint.without_training_state(), deepcopy(checkpoint.task.network)
    config = network["config"] if network else state["cfg"]["model"]
    layers = {name: found for name in state["model"] if (found := LAYER.fullmatch(name))}
    key = next((name for name in COUNTS if name in config), None)
    if not (key and layers):
        raise InputError(f"{checkpoint.path} has no decoder to shorten; leave out --decoder-layers")
    depth = 1 + max(int(found[2]) for found in layers.values())
    if count > depth:
        raise InputError(
            f"{checkpoint.path} has {depth} decoder layers; --decoder-layers cannot be {count}"
        )

    kept = np.linspace(0, depth - 1, count).round().astype(int).tolist()
    weights = {name: weight for name, weight in state["model"].items() if name not in layers}
    for name, found in layers.items():
        if int(found[2]) in kept:
            weights[f"{found[1]}{kept.index(int(found[2]))}{found[3]}"] = state["model"][name]
    config[key] = count
    state["model"] = weights
    state["task_state"] = replace(checkpoint.task, network=network).to_dict()
    return Checkpoint(checkpoint.path, state)
