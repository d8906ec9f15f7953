"""Cross-entropy over a mixed batch, logged for each objective."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_mixlingual.criterions.projected_loss import projected_loss
from fairseq_mixlingual.data.datasets import Sample
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.flags import flag
from fairseq_mixlingual.objectives.table import OBJECTIVES

Log = dict[str, float]


@dataclass
class MixlingualLossConfig(FairseqDataclass):
    label_smoothing: float = flag(0.0, "share of each target's probability given to other symbols")


@register_criterion("mixlingual_loss", dataclass=MixlingualLossConfig)
class MixlingualLoss(FairseqCriterion):
    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        if not 0 <= label_smoothing < 1:
            raise InputError(f"--label-smoothing must be from 0 to under 1, not {label_smoothing}")
        self.smoothing = label_smoothing

    def forward(self, model: Any, sample: Sample, reduce: bool = True) -> tuple[Tensor, int, Log]:
        states, packing = model(**sample["net_input"], packed=True)
        targets = sample["target"]
        scored = targets != self.padding_idx  # leaves out the language tag too
        numbers = packing.unpack(torch.arange(len(states), device=states.device))

        # A language is predicted among the rows that it was added with.
        sizes = [self.task.vocabulary.output_size(lang) for lang in sample["target_langs"]]
        by_token = states.new_zeros((*targets.shape, 2), dtype=torch.float32)
        loss = by_token.new_zeros(())
        for size in sorted(set(sizes)):
            own = scored & scored.new_tensor([each == size for each in sizes])[:, None]
            where = own.nonzero(as_tuple=True)
            rows = model.embedding if size == len(model.embedding) else model.embedding[:size]
            part, by_token[where] = projected_loss(
                states.index_select(0, numbers[where]), rows, targets[where], self.smoothing
            )
            loss = loss + part

        by_row = torch.cat([by_token.sum(1), scored.sum(1, keepdim=True)], 1).tolist()
        return loss, sample["ntokens"], _log(sample["objectives"], by_row)

    @staticmethod
    def reduce_metrics(logging_outputs: list[Log]) -> None:
        """Losses are in bits a token, as everywhere in fairseq."""
        total: Counter[str] = Counter()
        for log in logging_outputs:
            total.update({key: float(value) for key, value in log.items()})
        reported = {"loss": "ntokens", "nll_loss": "ntokens"}
        reported |= {f"{name}_loss": f"{name}_ntokens" for name in OBJECTIVES}
        for key, tokens in reported.items():
            if total[tokens]:
                bits = total[key] / total[tokens] / math.log(2)
                metrics.log_scalar(key, bits, total[tokens], round=3)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


def _log(objectives: list[str], by_row: list[list[float]]) -> Log:
    """Every key is always there, since ranks add their logs up by position."""
    log = {f"{name}_{key}": 0.0 for name in OBJECTIVES for key in ("loss", "ntokens")}
    for name, (loss, _, tokens) in zip(objectives, by_row, strict=True):
        log[f"{name}_loss"] += loss
        log[f"{name}_ntokens"] += tokens
    loss, nll, tokens = map(sum, zip(*by_row, strict=True))
    totals = {"loss": loss, "nll_loss": nll, "ntokens": tokens, "sample_size": tokens}
    return {**totals, "nsentences": len(by_row), **log}
