"""What both criterions share: cross-entropy over a mixed batch, logged for each objective."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any, ClassVar

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.packing import Packing, true_places
from fairseq_mixlingual.plugin.criterions.projected_loss import logit_loss, projected_loss
from fairseq_mixlingual.plugin.datasets.schedule import Sample
from fairseq_mixlingual.plugin.flags import flag
from fairseq_mixlingual.plugin.models.registered import require_task

Log = dict[
    str, Any
]  # numbers, or tensors of one, which stay on the device until the update is done


@dataclass
class LossConfig(FairseqDataclass):
    label_smoothing: float = flag(0.0, "share of each target's probability given to other symbols")
    sentence_avg: bool = flag(False, "divide the gradient by the examples, not by the tokens")


class MixtureLoss(FairseqCriterion):
    task_name: ClassVar[str]
    logged: ClassVar[Collection[str]]  # the names that get a loss of their own in the log

    def __init__(self, task: Any, label_smoothing: float, sentence_avg: bool) -> None:
        super().__init__(task)
        require_task(task, self.task_name, f"--criterion {self.task_name}_loss")
        if not 0 <= label_smoothing < 1:
            raise InputError(f"--label-smoothing must be from 0 to under 1, not {label_smoothing}")
        self.smoothing, self.sentence_avg = label_smoothing, sentence_avg

    def forward(self, model: Any, sample: Sample, reduce: bool = True) -> tuple[Tensor, int, Log]:
        loss, log = model(**self.model_input(sample), loss=partial(self.loss, model, sample))
        tokens, rows = sum(sample["scored"]), sample["nsentences"]
        size = rows if self.sentence_avg else tokens
        return loss, size, {**log, "ntokens": tokens, "nsentences": rows, "sample_size": size}

    def model_input(self, sample: Sample) -> dict[str, Any]:
        raise NotImplementedError

    def loss(
        self, model: Any, sample: Sample, states: Tensor, packing: Packing
    ) -> tuple[Tensor, Log]:
        """Nothing in it may read a tensor's value, which would make the host wait for a GPU."""
        raise NotImplementedError

    def cross_entropy(
        self, model: Any, sample: Sample, states: Tensor, rows: Tensor, targets: Tensor
    ) -> tuple[Tensor, Log]:
        """The summed loss of `targets` (N,) from `states` (N, D), in these rows of the batch."""
        embedding, bias = model.embedding, model.output_bias
        # A language is predicted among the symbols that there were when it was added.
        sizes = [self.task.vocabulary.output_size(lang) for *_, lang in sample["routes"]]
        by_token = states.new_ones((len(states), 3), dtype=torch.float32)  # loss, NLL, count
        loss = by_token.new_zeros(())
        for size in sorted(set(sizes)):
            own: slice | Tensor = slice(None)
            if len(set(sizes)) > 1:
                chosen = [each == size for each in sizes]
                own = true_places(_by_token(chosen, rows), sum(compress(sample["scored"], chosen)))
            whole = size == len(embedding)  # a slice would cost a copy of its gradient
            layer = (
                (embedding, bias, model.trained_outputs)
                if whole
                else (embedding[:size], bias if bias is None else bias[:size])
            )
            if getattr(model, "gives_logits", False):
                part, by_token[own, :2] = logit_loss(states[own], targets[own], self.smoothing)
            else:
                part, by_token[own, :2] = projected_loss(
                    states[own], targets[own], self.smoothing, *layer
                )
            loss = loss + part
        names = list(self.logged)
        objectives = _by_token([names.index(name) for name, *_ in sample["routes"]], rows)
        # A product, since adding by index is not the same from run to run on a GPU.
        is_own = objectives == torch.arange(len(names), device=rows.device)[:, None]
        sums = is_own.double() @ by_token.double()
        # Every key is always there, since ranks add their logs up by position.
        log = dict(zip(("loss", "nll_loss"), sums.sum(0)[:2], strict=True))
        for name, (own_loss, _, tokens) in zip(names, sums, strict=True):
            log |= {f"{name}_loss": own_loss, f"{name}_ntokens": tokens}
        return loss, log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        """Losses are in bits a token, as everywhere in fairseq."""
        total: Counter[str] = Counter()
        for log in logging_outputs:
            total.update(_numbers(log))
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


def _by_token(by_row: list[int] | list[bool], rows: Tensor) -> Tensor:
    return torch.tensor(by_row).to(rows.device, non_blocking=True)[rows]


def _numbers(log: Log) -> dict[str, float]:
    """With one copy from the device."""
    held = {key: value for key, value in log.items() if torch.is_tensor(value) and not value.is_cpu}
    copied = torch.stack(list(held.values())).tolist() if held else []
    log = log | dict(zip(held, copied, strict=True))
    return {key: float(value) for key, value in log.items()}
