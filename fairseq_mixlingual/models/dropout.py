"""Dropout, and attention with dropout, that are also fast on a CPU.

There, torch draws one number at a time for a mask and stores it as floats, and its fused attention
has no dropout, so all the attention weights are kept three times over for the backward pass.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

LEVELS = 1 << 16  # a rate is rounded to a multiple of 1 / LEVELS
SCORES_AT_ONCE = 1 << 20  # so that they stay in the processor's cache


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not (training and _suits(x, rate)):
        return F.dropout(x, rate, training)
    return (x * _kept(x.shape, rate)).mul_(1 / (1 - rate))


class FastDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p, self.training)


def attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, rate: float, causal: bool
) -> Tensor:
    """`F.scaled_dot_product_attention` on (B, H, T, D / H), with one mask for all heads."""
    if not _suits(query, rate):
        if query.dtype == torch.bfloat16 and query.requires_grad:
            # In bfloat16, the backward pass is slow on a CPU, and a GPU's training diverges sooner.
            wide = query.float(), key.float(), value.float()
            return attention(*wide, mask, rate, causal).bfloat16()
        return F.scaled_dot_product_attention(query, key, value, mask, rate, is_causal=causal)
    batch, _, length, width = query.shape
    if causal:
        mask = torch.ones(length, key.size(2), dtype=torch.bool).tril()
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.where(mask, 0.0, -math.inf)

    def attend(query: Tensor, key: Tensor, value: Tensor, kept: Tensor) -> Tensor:
        scores = query @ key.mT
        return ((scores if mask is None else scores.add_(mask)).softmax(3) * kept) @ value

    heads = max(1, SCORES_AT_ONCE // (batch * length * key.size(2)))
    inputs = query / math.sqrt(width), key, value / (1 - rate)
    parts = []
    for q, k, v in zip(*(each.split(heads, 1) for each in inputs), strict=True):
        kept = _kept((*q.shape[:3], k.size(2)), rate)  # the backward pass computes the rest again
        parts.append(
            checkpoint(attend, q, k, v, kept, use_reentrant=False, preserve_rng_state=False)
        )
    return torch.cat(parts, 1)


def _suits(x: Tensor, rate: float) -> bool:
    return x.is_cpu and 1 / LEVELS <= rate <= 1 - 1 / LEVELS


def _kept(shape: tuple[int, ...], rate: float) -> Tensor:
    """Bytes that are 0 with probability `rate`, and otherwise 1. Each draw gives four."""
    count = math.prod(shape)
    draws = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    levels = draws.view(torch.int16)[:count].view(shape)
    return (levels >= round(rate * LEVELS) - LEVELS // 2).view(torch.uint8)
