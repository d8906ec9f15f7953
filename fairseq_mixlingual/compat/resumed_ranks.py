"""With torch's safe loading, a run on several ranks cannot resume or start from a checkpoint.

The first rank sends it to the others with a placeholder, which holds a number, for each tensor.
"""

import torch
from fairseq.distributed import utils


def install() -> None:
    torch.serialization.add_safe_globals([utils._TensorPlaceholder])
