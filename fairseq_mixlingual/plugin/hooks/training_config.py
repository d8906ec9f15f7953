"""The first thing that training does with its configuration, on every rank.

fairseq-hydra-train loads the plugin only just before it, so here that command catches up on
`entry_points`. Without this it would also give any `model._name` the sizes of the base model.
"""

import logging
from collections.abc import Callable
from typing import Any

import torch
from fairseq import checkpoint_utils, tasks
from fairseq.distributed import utils
from omegaconf import OmegaConf

from fairseq_mixlingual.plugin.hooks import ranks, saved_architecture, stock_flags
from fairseq_mixlingual.plugin.hooks.one_line_errors import one_line_errors
from fairseq_mixlingual.plugin.patches import old_warnings
from fairseq_mixlingual.plugin.wrapping import running_command, wrap

logger = logging.getLogger(__name__)

GROUPS = ("dataset", "distributed_training", "optimization", "checkpoint", "ema", "common")


def _add_defaults(original: Callable[..., None], cfg: Any) -> None:
    old_warnings.ignore()
    if running_command("hydra_train"):
        _catch_up(cfg)
    original(cfg)
    if cfg.optimization.sentence_avg and hasattr(cfg.criterion, "sentence_avg"):
        cfg.criterion.sentence_avg = True
    if cfg.checkpoint.write_checkpoints_asynchronously:
        cfg.checkpoint.write_checkpoints_asynchronously = False
        logger.warning(
            "checkpoints are written at once, despite --write-checkpoints-asynchronously: "
            "fairseq's background writer leaves out checkpoint_last.pt and checkpoint_best.pt"
        )


@one_line_errors()
def _catch_up(cfg: Any) -> None:
    OmegaConf.set_struct(cfg, False)
    flags: dict[Any, Any] = {}
    for group in GROUPS:
        flags |= OmegaConf.to_container(cfg[group], resolve=True)  # type: ignore[arg-type]
    for choice in ("task", "model", "optimizer", "bpe", "tokenizer"):
        chosen = cfg.get(choice)
        flags[choice] = chosen if isinstance(chosen, str) else getattr(chosen, "_name", None)
    stock_flags.check(flags, training=True)

    given = {} if isinstance(cfg.model, str) else dict(cfg.model or {})
    arch, sizes = saved_architecture.defaults(cfg.checkpoint, flags["task"], flags["model"])
    cfg.model = {**sizes, **given, "_name": arch}
    if not torch.distributed.is_initialized() and ranks.join_launcher(cfg):
        if torch.cuda.is_available() and not cfg.common.cpu:
            torch.cuda.set_device(cfg.distributed_training.device_id)
        utils.distributed_init(cfg)


@one_line_errors()
def _in_one_line(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs)


def _setup_task(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    task = _in_one_line(original, *args, **kwargs)
    for step in ("build_model", "build_criterion", "load_dataset"):
        wrap(task, step, _in_one_line)
    return task


def install() -> None:
    if command := running_command("train"):
        wrap(command, "add_defaults", _add_defaults, if_ours="cfg")
    if command and running_command("hydra_train"):  # no patch is around its main function
        wrap(tasks, "setup_task", _setup_task, if_ours="cfg")
        wrap(checkpoint_utils, "load_checkpoint", _in_one_line, if_ours="trainer")
        wrap(command, "train", _in_one_line, if_ours="trainer")
