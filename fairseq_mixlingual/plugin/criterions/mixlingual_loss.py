"""`--criterion mixlingual_loss`: every target token, whatever its objective."""

from typing import Any

from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_mixlingual.models.packing import Packing, true_places
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.plugin.criterions.mixture_loss import Log, LossConfig, MixtureLoss
from fairseq_mixlingual.plugin.datasets.schedule import Sample


@register_criterion("mixlingual_loss", dataclass=LossConfig)
class MixlingualLoss(MixtureLoss):
    task_name, logged = "mixlingual", OBJECTIVES

    def model_input(self, sample: Sample) -> dict[str, Any]:
        return {**sample["net_input"], "counts": sample["counts"]}

    def loss(
        self, model: Any, sample: Sample, states: Tensor, packing: Packing
    ) -> tuple[Tensor, Log]:
        targets = packing.pack(sample["target"])
        scored = true_places(targets != self.padding_idx, sum(sample["scored"]))  # not the prompt
        states, rows = states.index_select(0, scored), packing.rows[scored]
        return self.cross_entropy(model, sample, states, rows, targets[scored])
