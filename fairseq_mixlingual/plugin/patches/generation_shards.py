"""fairseq-generate accepts --num-shards and --shard-id, but every shard then generates it all.

It shards only by --distributed-world-size, and divides by zero if a shard has no batch.
"""

from collections.abc import Callable
from typing import Any

from fairseq.data.iterators import EpochBatchIterator

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.wrapping import running_command, wrap


def _main(original: Callable[..., Any], cfg: Any, *args: Any) -> Any:
    shards, shard = cfg.dataset.num_shards, cfg.dataset.shard_id
    if not 0 <= shard < shards:
        raise InputError(f"--shard-id {shard} must be from 0 to under --num-shards {shards}")
    if shards == 1:
        return original(cfg, *args)
    cfg.distributed_training.distributed_world_size = shards
    cfg.distributed_training.distributed_rank = shard
    stock = EpochBatchIterator.next_epoch_itr
    wrap(EpochBatchIterator, "next_epoch_itr", _batches)
    try:
        return original(cfg, *args)
    finally:
        EpochBatchIterator.next_epoch_itr = stock


def _batches(original: Callable[..., Any], epoch: EpochBatchIterator, **kwargs: Any) -> Any:
    if epoch.shard_id >= len(epoch.frozen_batches):
        print(f"nothing to do: shard {epoch.shard_id} has no batch")
        raise SystemExit(0)
    return original(epoch, **kwargs)


def install() -> None:
    if command := running_command("generate"):
        wrap(command, "_main", _main)
