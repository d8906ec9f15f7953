"""A learning rate that fits itself to a run's time, whatever the speed of the machine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, List

from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.flags import flag

FLOOR = 0.02  # of the rate, at either end


@dataclass
class BudgetConfig(FairseqDataclass):
    warmup_share: float = flag(0.05, "share of the run over which the rate rises")
    decay_share: float = flag(0.5, "share of the run, at its end, over which the rate falls")
    lr: List[float] = II("optimization.lr")
    max_update: int = II("optimization.max_update")
    stop_time_hours: float = II("optimization.stop_time_hours")


@register_lr_scheduler("budget", dataclass=BudgetConfig)
class BudgetSchedule(FairseqLRScheduler):
    """The run ends at --stop-time-hours or at --max-update, whichever comes first."""

    def __init__(self, cfg: BudgetConfig, optimizer: Any) -> None:
        super().__init__(cfg, optimizer)
        if not (cfg.max_update > 0 or cfg.stop_time_hours > 0):
            raise InputError("--lr-scheduler budget needs --stop-time-hours or --max-update")
        if not (0 < cfg.warmup_share <= 1 and 0 < cfg.decay_share <= 1):
            raise InputError("--warmup-share and --decay-share must be above 0, and at most 1")
        self.seconds: Callable[[], float] = lambda: 0.0  # set by `hooks.optimizers`

    def step_update(self, num_updates: int) -> float:
        cfg = self.cfg
        spent = (num_updates, cfg.max_update), (self.seconds() / 3600, cfg.stop_time_hours)
        done = max(used / limit for used, limit in spent if limit > 0)
        scale = min(1, done / cfg.warmup_share, (1 - done) / cfg.decay_share)
        self.optimizer.set_lr(cfg.lr[0] * max(scale, FLOOR))
        return self.optimizer.get_lr()
