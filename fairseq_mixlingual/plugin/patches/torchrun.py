"""Under torchrun, fairseq-fixed lets each process train alone, and both releases assume GPUs."""

import os
from typing import Any

import torch

LAUNCHER = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK", "LOCAL_RANK")


def join_ranks(cfg: Any) -> None:
    ranks = cfg.distributed_training
    launched = all(name in os.environ for name in LAUNCHER) and int(os.environ["WORLD_SIZE"]) > 1
    if launched and ranks.distributed_init_method is None:
        ranks.distributed_init_method = "env://"
        ranks.distributed_world_size = int(os.environ["WORLD_SIZE"])
        ranks.distributed_rank = int(os.environ["RANK"])
        ranks.device_id = int(os.environ["LOCAL_RANK"])
        ranks.distributed_no_spawn = True
        if cfg.common.cpu or not torch.cuda.is_available():
            ranks.distributed_backend, ranks.ddp_backend = "gloo", "legacy_ddp"
