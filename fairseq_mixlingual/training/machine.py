"""What this machine can train."""

from dataclasses import dataclass

import torch

from fairseq_mixlingual.models.products import is_faster_in_bfloat16
from fairseq_mixlingual.preparation.workers import usable_cores

# Rough rates, in operations a second. They only choose lengths; the clock ends the run.
CORE_RATE, GPU_RATE = 4e10, 3e13


@dataclass(frozen=True)
class Machine:
    gpu_bytes: int  # that are free on one GPU, or 0 without any
    bf16: bool  # whether it is faster than float32 here
    rate: float

    @classmethod
    def here(cls, cpu: bool = False) -> "Machine":
        if torch.cuda.is_available() and not cpu:
            memory, _ = torch.cuda.mem_get_info(0)
            bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            return cls(memory, bf16, GPU_RATE * torch.cuda.device_count())
        bf16 = is_faster_in_bfloat16()
        return cls(0, bf16, CORE_RATE * min(usable_cores(), torch.get_num_threads()) * (1 + bf16))

    @property
    def device(self) -> str | None:
        """For generation, where None stands for the GPU."""
        return None if self.gpu_bytes else "cpu"

    def __str__(self) -> str:
        return f"a GPU with {self.gpu_bytes / 2**30:.0f} GiB free" if self.gpu_bytes else "a CPU"
