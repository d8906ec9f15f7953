"""fairseq-generate accepts --num-shards and --shard-id, but every shard then generates it all.

It shards only by --distributed-world-size, and divides by zero if a shard has no batch.
It ignores --device-id too, so that shards would share the first GPU.
"""

import logging
from collections.abc import Callable
from typing import Any

import torch
from fairseq.data.iterators import EpochBatchIterator

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.wrapping import running_command, wrap, wrapping

logger = logging.getLogger(__name__)


def _main(original: Callable[..., Any], cfg: Any, *args: Any) -> Any:
    shards, shard = cfg.dataset.num_shards, cfg.dataset.shard_id
    if not 0 <= shard < shards:
        raise InputError(f"--shard-id {shard} must be from 0 to under --num-shards {shards}")
    ranks = cfg.distributed_training
    if shards > 1:
        ranks.distributed_world_size, ranks.distributed_rank = shards, shard
    elif not 0 <= ranks.distributed_rank < ranks.distributed_world_size:
        raise InputError("--distributed-rank must be from 0 to under --distributed-world-size")
    elif ranks.distributed_world_size > 1:
        logger.warning(
            f"this generates and scores only one share of {ranks.distributed_world_size}, since "
            "--distributed-world-size starts no other process; shell/generate_sharded.sh does"
        )
    if ranks.device_id and torch.cuda.is_available() and not cfg.common.cpu:
        if not 0 <= ranks.device_id < torch.cuda.device_count():
            raise InputError(f"--device-id {ranks.device_id} is no GPU here; count them from 0")
        torch.cuda.set_device(ranks.device_id)
    with wrapping(EpochBatchIterator, "next_epoch_itr", _batches):
        return original(cfg, *args)


def _batches(original: Callable[..., Any], epoch: EpochBatchIterator, **kwargs: Any) -> Any:
    if epoch.shard_id >= len(epoch.frozen_batches):
        print(f"nothing to do: shard {epoch.shard_id} has no batch")
        raise SystemExit(0)
    return original(epoch, **kwargs)


def install() -> None:
    if command := running_command("generate"):
        wrap(command, "_main", _main, if_ours="cfg")
