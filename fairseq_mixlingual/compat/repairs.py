"""Applies the repairs to the running fairseq. Nothing on disk is edited."""

from fairseq_mixlingual.compat import (
    atomic_copy,
    bf16,
    finished_run,
    interactive_input,
    old_warnings,
    one_line_errors,
    saved_models,
    starting_checkpoint,
    text_scoring,
    torchrun,
)


def install() -> None:
    atomic_copy.install()
    bf16.install()
    finished_run.install()
    interactive_input.install()
    old_warnings.install()
    one_line_errors.install()
    saved_models.install()
    starting_checkpoint.install()
    text_scoring.install()
    torchrun.install()
