"""Started again, a run that has reached --max-update makes one more update, every time."""

import logging
from collections.abc import Callable
from typing import Any

from fairseq import checkpoint_utils
from fairseq.trainer import Trainer

from fairseq_mixlingual.plugin.patches.wrapping import wrap

logger = logging.getLogger(__name__)


def _load(original: Callable[..., Any], cfg: Any, trainer: Trainer, **kwargs: Any) -> Any:
    loaded = original(cfg, trainer, **kwargs)
    if 0 < trainer.cfg.optimization.max_update <= trainer.get_num_updates():
        logger.info(f"nothing to do: the run has made its {trainer.get_num_updates()} updates")
        raise SystemExit(0)
    return loaded


def install() -> None:
    wrap(checkpoint_utils, "load_checkpoint", _load)
