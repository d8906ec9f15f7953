"""RAdam (Liu et al. 2019), which fairseq lacks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, List

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.new_rows import NEW_ROWS
from fairseq_mixlingual.plugin.flags import flag

SMALLEST_SIZE = 0.01  # so that a weight that starts at 0 moves too
SHARED_PACE = 4  # of the step that new rows take together, against that of each


class FusedRAdam(torch.optim.AdamW):
    """`torch.optim.RAdam` with decoupled weight decay, on AdamW's fused kernel.

    torch has no fused RAdam, but a rectified step is an Adam step at a lower learning rate.
    benchmarks/optimizer.py measures the gain.
    """

    def __init__(
        self, params: Iterable[Any], relative_steps: bool = False, **settings: Any
    ) -> None:
        super().__init__(params, fused=True, **settings)
        self.relative_steps = relative_steps

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        step = group["step"] = group.get("step", 0) + 1
        asked = {key: group[key] for key in ("lr", "eps", "weight_decay")}
        beta1, beta2 = group["betas"]
        rectifier = _rectifier(step, beta2)
        params = [param for param in group["params"] if param.grad is not None]

        if asked["weight_decay"]:
            torch._foreach_mul_(params, 1 - asked["lr"] * asked["weight_decay"])
        eps = asked["eps"] / math.sqrt(1 - beta2**step)
        group.update(lr=asked["lr"] * rectifier, eps=eps, weight_decay=0.0)
        try:
            if self.relative_steps:
                self.param_groups = _group_for_each_weight(group)
                for own in self.param_groups:
                    if getattr(own["params"][0], "param_group", None) == NEW_ROWS:
                        self._move_rows_together(own)
                        self._steady_rare_rows(own)
            super().step()
        finally:
            self.param_groups = [group]
            group.update(asked)
        if not rectifier:  # too few gradients to trust their variance: use momentum alone
            momenta = [self.state[param]["exp_avg"] for param in params]
            torch._foreach_add_(params, momenta, alpha=-asked["lr"] / (1 - beta1**step))

    def _move_rows_together(self, group: dict[str, Any]) -> None:
        """One more Adam step, on a vector that is added to all the rows of a new script.

        Each row starts as its translation. What sets the script apart is then learnt from its
        common pieces, and holds for the rare ones too.
        """
        (rows,), (beta1, beta2) = group["params"], group["betas"]
        if rows.grad is None or not self.state[rows]:  # Adam starts a state only if it is empty
            return
        state, grad = self.state[rows], rows.grad.sum(0)
        mean = state.setdefault("shared_avg", torch.zeros_like(grad)).lerp_(grad, 1 - beta1)
        square = state.setdefault("shared_avg_sq", torch.zeros_like(grad)).lerp_(grad**2, 1 - beta2)
        spread = (square / (1 - beta2 ** group["step"])).sqrt() + group["eps"]
        rows.sub_(mean / spread, alpha=SHARED_PACE * group["lr"] / (1 - beta1 ** group["step"]))

    def _steady_rare_rows(self, group: dict[str, Any]) -> None:
        """Adam would move a row that is never the target as fast as any, until it meant nothing.

        So a gradient counts in full only once it is as large as the rows' usual one.
        """
        (rows,), (_, beta2) = group["params"], group["betas"]
        if (squares := self.state[rows].get("exp_avg_sq")) is not None:
            group["eps"] += math.sqrt(float(squares.mean()) / (1 - beta2 ** group["step"]))


def _group_for_each_weight(group: dict[str, Any]) -> list[dict[str, Any]]:
    """Its rate is in units of the weight's root mean square at the start, as in Adafactor.

    T5 was trained so, and its matrices differ in size twentyfold. No one rate suits them all.
    """
    if "sizes" not in group:
        sizes = (float(param.float().square().mean().sqrt()) for param in group["params"])
        group["sizes"] = [max(size, SMALLEST_SIZE) for size in sizes]
    return [
        {**group, "params": [param], "lr": group["lr"] * size}
        for param, size in zip(group["params"], group["sizes"], strict=True)
    ]


def _rectifier(step: int, beta2: float) -> float:
    limit = 2 / (1 - beta2) - 1
    length = limit - 2 * step * beta2**step / (1 - beta2**step)
    if length <= 5:
        return 0.0
    return math.sqrt((length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length))


@dataclass
class RAdamConfig(FairseqDataclass):
    adam_betas: str = flag("(0.9, 0.999)", "decay rates of the two moments")
    adam_eps: float = flag(1e-8, "added to the root of the second moment")
    weight_decay: float = flag(0.0, "decoupled weight decay")
    relative_steps: bool = flag(False, "multiply --lr by each weight's root mean square")
    lr: List[float] = II("optimization.lr")


@register_optimizer("radam", dataclass=RAdamConfig)
class FairseqRAdam(FairseqOptimizer):
    algorithm: type[torch.optim.Optimizer] = FusedRAdam

    def __init__(self, cfg: RAdamConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = self.algorithm(params, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        cfg = self.cfg
        try:
            beta1, beta2 = map(float, cfg.adam_betas.strip("()[] ").split(","))
        except ValueError:
            raise InputError(f"--adam-betas {cfg.adam_betas}: write it as 0.9,0.999") from None
        settings = {"eps": cfg.adam_eps, "weight_decay": cfg.weight_decay}
        settings["relative_steps"] = getattr(cfg, "relative_steps", False)
        return {"lr": cfg.lr[0], "betas": (beta1, beta2), **settings}

    @property
    def supports_flat_params(self) -> bool:
        return not self.optimizer_config["relative_steps"]
