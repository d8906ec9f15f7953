"""How much memory a search may take."""

import os
from contextlib import suppress
from pathlib import Path

import torch

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def free_bytes(device: torch.device) -> int:
    """On a CPU, within any limit of a container or a SLURM job."""
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    free = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2  # macOS tells no more
    with suppress(OSError, KeyError):
        free = _numbers(Path("/proc/meminfo"))["MemAvailable:"] * 1024
    return min([free, *_left_in_cgroups()])


def is_out_of_memory(error: BaseException) -> bool:
    """torch has a class for this only on a GPU."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(
        error
    )


def _left_in_cgroups() -> list[int]:
    """Under each limit above this process. Cached files give way, so they do not count."""
    left = []
    with suppress(OSError):
        for line in OWN_CGROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers == "memory":
                root, limit, used = CGROUPS / "memory", "memory.limit_in_bytes", "total_rss"
            elif not controllers:
                root, limit, used = CGROUPS, "memory.max", "anon"
            else:
                continue
            own = Path(name.lstrip("/"))
            for group in (root / each for each in (own, *own.parents)):
                with suppress(OSError, KeyError, ValueError):  # it has no limit
                    taken = _numbers(group / "memory.stat")[used]
                    left.append(int((group / limit).read_text()) - taken)
    return left


def _numbers(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, path.read_text().splitlines())}
