"""What both criterions share: cross-entropy over a mixed batch, logged for each objective."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.criterions.projected_loss import projected_loss
from fairseq_mixlingual.plugin.datasets.schedule import Sample
from fairseq_mixlingual.plugin.flags import flag
from fairseq_mixlingual.plugin.models.registered import require_task

Log = dict[str, float]


@dataclass
class LossConfig(FairseqDataclass):
    label_smoothing: float = flag(0.0, "share of each target's probability given to other symbols")


class MixtureLoss(FairseqCriterion):
    task_name: ClassVar[str]
    logged: ClassVar[Collection[str]]  # the names that get a loss of their own in the log

    def __init__(self, task: Any, label_smoothing: float) -> None:
        super().__init__(task)
        require_task(task, self.task_name, f"--criterion {self.task_name}_loss")
        if not 0 <= label_smoothing < 1:
            raise InputError(f"--label-smoothing must be from 0 to under 1, not {label_smoothing}")
        self.smoothing = label_smoothing

    def cross_entropy(
        self,
        sample: Sample,
        states: Tensor,
        rows: Tensor,
        targets: Tensor,
        embedding: Tensor,
        bias: Tensor | None = None,
    ) -> tuple[Tensor, Log]:
        """The summed loss of `targets` (N,) from `states` (N, D), in these rows of the batch."""
        # A language is predicted among the symbols that there were when it was added.
        sizes = [self.task.vocabulary.output_size(lang) for *_, lang in sample["routes"]]
        by_token = states.new_ones((len(states), 3), dtype=torch.float32)  # loss, NLL, count
        loss = by_token.new_zeros(())
        for size in sorted(set(sizes)):
            own = slice(None) if len(set(sizes)) == 1 else rows.new_tensor(sizes)[rows] == size
            whole = size == len(embedding)  # a slice would cost a copy of its gradient
            layer = (
                (embedding, bias)
                if whole
                else (embedding[:size], bias if bias is None else bias[:size])
            )
            part, by_token[own, :2] = projected_loss(
                states[own], targets[own], self.smoothing, *layer
            )
            loss = loss + part
        by_row = by_token.new_zeros((len(sizes), 3)).index_add_(0, rows, by_token)
        return loss, self._log([name for name, *_ in sample["routes"]], by_row.tolist())

    def _log(self, objectives: list[str], by_row: list[list[float]]) -> Log:
        """Every key is always there, since ranks add their logs up by position."""
        log = {f"{name}_{key}": 0.0 for name in self.logged for key in ("loss", "ntokens")}
        for name, (loss, _, tokens) in zip(objectives, by_row, strict=True):
            log[f"{name}_loss"] += loss
            log[f"{name}_ntokens"] += tokens
        loss, nll, tokens = map(sum, zip(*by_row, strict=True))
        totals = {"loss": loss, "nll_loss": nll, "ntokens": tokens, "sample_size": tokens}
        return {**totals, "nsentences": len(by_row), **log}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        """Losses are in bits a token, as everywhere in fairseq."""
        total: Counter[str] = Counter()
        for log in logging_outputs:
            total.update({key: float(value) for key, value in log.items()})
        reported = {"loss": "ntokens", "nll_loss": "ntokens"}
        reported |= {f"{name}_loss": f"{name}_ntokens" for name in cls.logged}
        for key, tokens in reported.items():
            if total[tokens]:
                bits = total[key] / total[tokens] / math.log(2)
                metrics.log_scalar(key, bits, total[tokens], round=3)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
