"""What must agree before training goes on from a checkpoint. fairseq checks only weight shapes."""

from dataclasses import asdict

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.shape import Sizes


def check_start(checkpoint: Checkpoint, task: TaskState, shape: Sizes, resuming: bool) -> None:
    checkpoint.check_ancestor_of(task.vocabulary)
    if type(checkpoint.shape) is not type(shape):
        raise InputError(f"{checkpoint.path} is a {checkpoint.arch}; use its --task and --arch")
    ours = asdict(shape)
    for name, value in asdict(checkpoint.shape).items():
        if value != ours[name]:
            raise InputError(
                f"{checkpoint.path} has --{name.replace('_', '-')} {value}, but this run has "
                f"{ours[name]}; repeat its `--arch {checkpoint.arch}` and size flags"
            )
    if not resuming:
        return

    cure = "start a new run from it with --finetune-from-model and a new --save-dir"
    if checkpoint.task.vocabulary.hash != task.vocabulary.hash:
        raise InputError(f"{checkpoint.path} is from before a language was added; {cure}")
    if set(checkpoint.task.routes) != set(task.routes):
        routes = ", ".join(map(str, checkpoint.task.routes))
        raise InputError(f"{checkpoint.path} belongs to another run, on {routes}; {cure}")
    if "last_optimizer_state" not in checkpoint.state:
        raise InputError(f"{checkpoint.path} has no optimizer state to resume; {cure}")
