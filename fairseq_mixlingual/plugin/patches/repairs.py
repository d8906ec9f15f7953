"""Applies the repairs to the running fairseq. Nothing on disk is edited."""

from fairseq_mixlingual.plugin.patches import (
    after_update,
    entry_points,
    generation_shards,
    half_precision,
    interactive_input,
    old_warnings,
    saved_models,
    spare_batches,
    text_scoring,
    training_start,
    whole_checkpoints,
)


def install() -> None:
    after_update.install()
    entry_points.install()
    generation_shards.install()
    half_precision.install()
    interactive_input.install()
    old_warnings.install()
    saved_models.install()
    spare_batches.install()
    text_scoring.install()
    training_start.install()
    whole_checkpoints.install()
