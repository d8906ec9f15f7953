"""Applies the repairs to the running fairseq. Nothing on disk is edited."""

from fairseq_mixlingual.plugin.patches import (
    finished_run,
    generation_shards,
    half_precision,
    interactive_input,
    old_warnings,
    one_line_errors,
    resumed_ranks,
    saved_models,
    sigterm,
    spare_batches,
    starting_checkpoint,
    text_scoring,
    torchrun,
    whole_checkpoints,
)


def install() -> None:
    finished_run.install()
    generation_shards.install()
    half_precision.install()
    interactive_input.install()
    old_warnings.install()
    one_line_errors.install()
    resumed_ranks.install()
    saved_models.install()
    sigterm.install()
    spare_batches.install()
    starting_checkpoint.install()
    text_scoring.install()
    torchrun.install()
    whole_checkpoints.install()
