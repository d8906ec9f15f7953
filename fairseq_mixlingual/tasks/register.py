"""Registers the plugin with fairseq, and applies its patches."""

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
from fairseq_mixlingual.plugin.patches import repairs

repairs.install()
