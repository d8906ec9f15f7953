"""Grouping examples into batches."""

import math

import numpy as np
from numpy.typing import NDArray


def split_into_batches(
    order: NDArray[np.int64], sizes: NDArray[np.int64], max_tokens: int | None, max_rows: int | None
) -> list[NDArray[np.int64]]:
    """Cut `order` into runs whose padded size is within the limits.

    Nothing is left out: an example over `max_tokens` is a batch by itself. (fairseq's own function
    refuses such an example, and in fairseq-fixed it drops the last batch.)
    """
    token_limit, row_limit = max_tokens or math.inf, max_rows or math.inf
    cuts, rows, widest = [], 0, 0
    for position, size in enumerate(sizes[order].tolist()):
        rows, widest = rows + 1, max(widest, size)
        if rows > 1 and (rows > row_limit or rows * widest > token_limit):
            cuts.append(position)
            rows, widest = 1, size
    return np.split(order, cuts) if len(order) else []
