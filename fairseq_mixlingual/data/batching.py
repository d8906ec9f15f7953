"""Grouping examples into batches, and padding them into tensors."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fairseq_mixlingual.store.vocabulary import Tokens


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


def pad_rows(
    rows: Sequence[Tokens], pad: int, before: Sequence[int] = (), after: Sequence[int] = ()
) -> Tensor:
    """One tensor (rows, longest), padded on the right, with fixed symbols around each row."""
    start = len(before)
    padded = np.full((len(rows), start + max(map(len, rows)) + len(after)), pad, np.int64)
    padded[:, :start] = before
    for number, row in enumerate(rows):
        end = start + len(row)
        padded[number, start:end] = row
        padded[number, end : end + len(after)] = after
    return torch.from_numpy(padded)
