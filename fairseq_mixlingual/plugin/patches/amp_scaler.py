"""fairseq's --amp divides the gradients by the loss scale twice, and ignores its own two flags."""

from typing import Any

import torch
from fairseq.optim import AMPOptimizer

from fairseq_mixlingual.plugin.wrapping import wrap

DEFAULT_SCALE, DEFAULT_WINDOW = 2**7, 2000  # fairseq's, and torch's


def repair_scaler(optimizer: AMPOptimizer, flags: Any, device: torch.device) -> None:
    scale = flags.fp16_init_scale if flags.amp_init_scale == DEFAULT_SCALE else flags.amp_init_scale
    window = flags.amp_scale_window or DEFAULT_WINDOW
    scaler = torch.amp.GradScaler(device.type, init_scale=float(scale), growth_interval=window)
    # It remembers what it has unscaled by identity, and fairseq steps another object than it names.
    wrap(scaler, "unscale_", lambda unscale, _: unscale(optimizer.fp32_optimizer))
    optimizer._grad_scaler = scaler
