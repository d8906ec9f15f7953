"""Going on from a checkpoint: what is kept of it, and what must agree with it."""

from dataclasses import asdict, replace

import numpy as np

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.shape import Shape


def inherit(state: TaskState, start: TaskState) -> TaskState:
    """A public model stays what it was, but its summaries take the length of the new data."""
    search = {k: v for k, v in start.search.items() if k not in ("min_len", "max_len")}
    # A few pairs do not show all the pieces that the model has learnt to write a language in.
    shortlists = {
        lang: np.union1d(ids, start.shortlists.get(lang, ids))
        for lang, ids in state.shortlists.items()
    }
    return replace(
        state, search=search, shortlists=shortlists, network=start.network, origin=start.origin
    )


def check_start(checkpoint: Checkpoint, task: TaskState, shape: Shape, resuming: bool) -> None:
    """fairseq itself checks only the shapes of the weights."""
    checkpoint.check_ancestor_of(task.vocabulary)
    if type(checkpoint.shape) is not type(shape):
        raise InputError(f"{checkpoint.path} is a {checkpoint.arch}; use its --task and --arch")
    ours = asdict(shape)
    for name, value in asdict(checkpoint.shape).items():
        if value != ours[name] and (resuming or not name.startswith("lora_")):
            raise InputError(
                f"{checkpoint.path} has --{name.replace('_', '-')} {value}, but this run has "
                f"{ours[name]}; leave out --arch and the size flags, which it brings itself"
            )
    if not resuming:
        return

    advice = "start a new run from it with --finetune-from-model and a new --save-dir"
    if checkpoint.task.vocabulary.hash != task.vocabulary.hash:
        raise InputError(f"{checkpoint.path} is from before a language was added; {advice}")
    if set(checkpoint.task.routes) != set(task.routes):
        routes = ", ".join(map(str, checkpoint.task.routes))
        raise InputError(f"{checkpoint.path} belongs to another run, on {routes}; {advice}")
    if "last_optimizer_state" not in checkpoint.state:
        raise InputError(f"{checkpoint.path} has no optimizer state to resume; {advice}")
