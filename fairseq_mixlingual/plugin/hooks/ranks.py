"""Starting the ranks of a run.

Under torchrun, fairseq-fixed lets each process train alone. Both releases assume GPUs, and where
they start the ranks themselves, SIGTERM ends those without a save.
"""

import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import torch
from fairseq.distributed import utils

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.hooks import sigterm

LAUNCHER = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK", "LOCAL_RANK")


def start(call_main: Callable[..., Any], cfg: Any, main: Callable[..., Any], **kwargs: Any) -> Any:
    ranks = cfg.distributed_training
    join_launcher(cfg)
    size, has_address = ranks.distributed_world_size, bool(ranks.distributed_init_method)
    by_srun = ranks.distributed_port > 0 and int(os.environ.get("SLURM_NTASKS", 1)) > 1
    alone = size > 1 and not (has_address or by_srun)
    if _on_cpu(cfg):
        if alone:
            return _spawn_on_cpu(cfg, _importable(main), kwargs)
        ranks.distributed_no_spawn = True  # it would start one process a GPU, and so none
    elif alone and size > (gpus := torch.cuda.device_count()) and "RANK" not in os.environ:
        raise InputError(
            f"--distributed-world-size {size} is more than the {gpus} GPUs here; lower it, or use "
            "shell/torchrun.sh for several machines"
        )
    utils.infer_init_method(ranks)
    if ranks.distributed_no_spawn or not ranks.distributed_init_method:
        return call_main(cfg, main, **kwargs)
    with sigterm.passed_on():
        return call_main(cfg, _importable(main), **kwargs)


def join_launcher(cfg: Any) -> bool:
    """Whether torchrun started this process as one of several."""
    ranks = cfg.distributed_training
    if _on_cpu(cfg):
        ranks.distributed_backend, ranks.ddp_backend = "gloo", "legacy_ddp"
    launched = all(name in os.environ for name in LAUNCHER) and int(os.environ["WORLD_SIZE"]) > 1
    if launched and ranks.distributed_init_method is None:
        ranks.distributed_init_method = "env://"
        ranks.distributed_world_size = int(os.environ["WORLD_SIZE"])
        ranks.distributed_rank = int(os.environ["RANK"])
        ranks.device_id = int(os.environ["LOCAL_RANK"])
        ranks.distributed_no_spawn = True
    return launched


def _on_cpu(cfg: Any) -> bool:
    return cfg.common.cpu or not torch.cuda.is_available()


def _spawn_on_cpu(cfg: Any, main: Callable[..., Any], kwargs: dict[str, Any]) -> None:
    ranks = cfg.distributed_training
    size = ranks.distributed_world_size
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, torch.get_num_threads() // size)))
    if sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    with tempfile.TemporaryDirectory() as folder, sigterm.passed_on():
        ranks.distributed_init_method, ranks.distributed_rank = f"file://{folder}/ranks", None
        torch.multiprocessing.spawn(utils.distributed_main, (main, cfg, kwargs), size)


def _importable(main: Callable[..., Any]) -> Callable[..., Any]:
    """Under `python -m`, a new process would run a copy of the command that no patch can reach."""
    spec = sys.modules[main.__module__].__spec__
    if main.__module__ != "__main__" or not spec:
        return main
    return getattr(importlib.import_module(spec.name), main.__name__)
