"""`--criterion mixlingual_loss`: every target token, whatever its objective."""

from typing import Any

from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.plugin.criterions.mixture_loss import Log, LossConfig, MixtureLoss
from fairseq_mixlingual.plugin.datasets.schedule import Sample


@register_criterion("mixlingual_loss", dataclass=LossConfig)
class MixlingualLoss(MixtureLoss):
    task_name, logged = "mixlingual", OBJECTIVES

    def forward(self, model: Any, sample: Sample, reduce: bool = True) -> tuple[Tensor, int, Log]:
        states, packing = model(**sample["net_input"], packed=True)
        targets = packing.pack(sample["target"])
        scored = (targets != self.padding_idx).nonzero().squeeze(1)  # not the prompt
        states, rows = states.index_select(0, scored), packing.rows[scored]
        loss, log = self.cross_entropy(
            sample, states, rows, targets[scored], model.embedding, model.output_bias
        )
        return loss, sample["ntokens"], log
