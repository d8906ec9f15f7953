"""fairseq-train builds its model from flags alone, so a checkpoint's must be typed out again.

Here the checkpoint that the run starts from gives the defaults of --arch and of the size flags.
"""

from argparse import ArgumentParser
from dataclasses import asdict

from fairseq.tasks import TASK_REGISTRY

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.training_start import starting_checkpoint


def set_defaults(parser: ArgumentParser, input_args: list[str] | None) -> None:
    flags, _ = parser.parse_known_args(input_args)
    training = hasattr(flags, "max_update") and hasattr(flags, "arch")
    if not (training and hasattr(TASK_REGISTRY[flags.task], "check_start")):
        return
    if path := starting_checkpoint(flags, flags.checkpoint_suffix):
        checkpoint = Checkpoint(path)
        # Another --arch keeps its own sizes, and the task refuses them if they do not fit.
        if flags.arch in (None, checkpoint.arch):
            parser.set_defaults(arch=checkpoint.arch, **asdict(checkpoint.shape))
    elif flags.arch is None:
        names = ", ".join(TASK_REGISTRY[flags.task].architectures)
        raise InputError(f"name a --finetune-from-model checkpoint, or an --arch from {names}")
