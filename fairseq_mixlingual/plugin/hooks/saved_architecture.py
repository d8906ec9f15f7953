"""fairseq-train builds its model from flags alone, so a checkpoint's must be typed out again.

Here the checkpoint that the run starts from gives the defaults of --arch and of the size flags.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from fairseq.tasks import TASK_REGISTRY

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.shape import ARCHITECTURES, UNILM_ARCHITECTURES
from fairseq_mixlingual.plugin.hooks.training_start import starting_checkpoint


def set_defaults(parser: ArgumentParser, flags: Namespace) -> None:
    arch, sizes = defaults(flags, flags.task, flags.arch)
    parser.set_defaults(arch=arch, **sizes)


def defaults(saving: Any, task: str, arch: str | None) -> tuple[str, dict[str, Any]]:
    """The architecture and its sizes. `saving` has the flags of fairseq's checkpoint group."""
    if path := starting_checkpoint(saving, saving.checkpoint_suffix):
        checkpoint = Checkpoint(path)
        # Another --arch keeps its own sizes, and the task refuses them if they do not fit.
        if arch in (None, checkpoint.arch):
            return checkpoint.arch, asdict(checkpoint.shape)
    if arch is None:
        names = ", ".join(TASK_REGISTRY[task].architectures)
        raise InputError(f"name a --finetune-from-model checkpoint, or an --arch from {names}")
    shape = {**ARCHITECTURES, **UNILM_ARCHITECTURES}.get(arch)
    return arch, asdict(shape) if shape else {}
