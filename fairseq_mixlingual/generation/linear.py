"""Linear layers whose weights stay the same for a whole search."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.models.layers import Block

WORTH_PACKING = 1 << 18  # weights; below this, the call costs more than it saves
USUAL_ROWS = 96


def fixed_linear(weight: Tensor, bias: Tensor | None = None) -> Block:
    """`F.linear` with these weights.

    On a CPU each product first rearranges its weights, which is much of the work when a step has
    only a few rows. oneDNN can do that once.
    """
    onednn = torch.ops.mkldnn
    suits = weight.is_cpu and weight.dtype == torch.float32 and weight.numel() >= WORTH_PACKING
    if not (suits and torch.backends.mkldnn.enabled and hasattr(onednn, "_reorder_linear_weight")):
        return lambda x: F.linear(x, weight, bias)
    packed = onednn._reorder_linear_weight(weight.detach(), USUAL_ROWS)
    return lambda x: onednn._linear_pointwise(x, packed, bias, "none", [], "")
