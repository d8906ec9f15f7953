"""Registers the plugin with fairseq, and installs its hooks and patches."""

import fairseq_mixlingual.plugin.criterions.mixlingual_loss
import fairseq_mixlingual.plugin.criterions.unilm_loss
import fairseq_mixlingual.plugin.models.mixlingual
import fairseq_mixlingual.plugin.models.pretrained
import fairseq_mixlingual.plugin.models.unilm
import fairseq_mixlingual.plugin.optim.budget_schedule
import fairseq_mixlingual.plugin.optim.muon
import fairseq_mixlingual.plugin.optim.radam
import fairseq_mixlingual.plugin.tasks.mixlingual
import fairseq_mixlingual.plugin.tasks.unilm  # noqa: F401
from fairseq_mixlingual.plugin.hooks import (
    after_update,
    entry_points,
    events,
    optimizers,
    text_scoring,
    training_config,
    training_start,
)
from fairseq_mixlingual.plugin.patches import (
    cpu_clipping,
    generation_shards,
    gloo_threads,
    interactive_input,
    log_file,
    saved_models,
    spare_batches,
    whole_checkpoints,
)

HOOKS = (
    after_update,
    entry_points,
    events,
    optimizers,
    text_scoring,
    training_config,
    training_start,
)
PATCHES = (
    cpu_clipping,
    generation_shards,
    gloo_threads,
    interactive_input,
    log_file,
    saved_models,
    spare_batches,
    whole_checkpoints,
)

for module in (*HOOKS, *PATCHES):
    module.install()
