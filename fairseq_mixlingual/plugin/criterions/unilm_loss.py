"""`--criterion unilm_loss`: the hidden tokens, and next-sentence prediction."""

from typing import Any

import torch.nn.functional as F
from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_mixlingual.models.packing import Packing, true_places
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES, Mode
from fairseq_mixlingual.plugin.criterions.mixture_loss import Log, LossConfig, MixtureLoss
from fairseq_mixlingual.plugin.datasets.schedule import Sample


@register_criterion("unilm_loss", dataclass=LossConfig)
class UniLMLoss(MixtureLoss):
    task_name, logged = "unilm", (*UNILM_OBJECTIVES, "next_sentence")

    def model_input(self, sample: Sample) -> dict[str, Any]:
        return sample["cloze"]

    def loss(
        self, model: Any, sample: Sample, states: Tensor, packing: Packing
    ) -> tuple[Tensor, Log]:
        answers = packing.pack(sample["answers"])
        asked = true_places(answers != self.padding_idx, sum(sample["scored"]))
        outputs, rows = model.before_output(states.index_select(0, asked)), packing.rows[asked]
        loss, log = self.cross_entropy(model, sample, outputs, rows, answers[asked])

        # Every row runs the head, so that each rank has a gradient for every weight.
        first = true_places(packing.positions == 0, sample["nsentences"])
        logits = model.next_sentence_logits(states.index_select(0, first)).float()
        judged = sample["cloze"]["modes"] == Mode.BIDIRECTIONAL
        misses = F.cross_entropy(logits, sample["unrelated"], reduction="none") * judged
        log["next_sentence_loss"] = misses.detach().sum().double()
        log["next_sentence_ntokens"] = judged.sum().double()
        # BERT adds the two means, so a row's verdict weighs as much as all its hidden tokens.
        return loss + misses[rows].sum(), log
