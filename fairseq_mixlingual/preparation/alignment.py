"""Which pieces translate which, by IBM Model 1 (Brown et al. 1993)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.vocabulary.vocabulary import Tokens

ITERATIONS = 5
# Added to each source piece's count. A rare piece would otherwise claim all of its sentence.
SMOOTHING = 5.0


class Links(NamedTuple):
    """Each source and target piece that share a pair, and how often one translates the other."""

    sources: Tokens
    targets: Tokens
    counts: NDArray[np.float64]


def align(pairs: Sequence[tuple[Tokens, Tokens]], size: int) -> Links:
    """Ids are below `size`. Time and memory grow with the product of each pair's two lengths."""
    null = size  # the source of a target piece that translates nothing
    cells = [(np.append(source, null) * size + target[:, None]).ravel() for source, target in pairs]
    keys, link_of_cell = np.unique(np.concatenate(cells), return_inverse=True)
    del cells
    sources, targets = np.divmod(keys, size)
    choices = np.repeat([len(source) + 1 for source, _ in pairs], [len(t) for _, t in pairs])
    starts = np.cumsum(choices) - choices  # of each target token's cells

    probabilities = 1 / np.bincount(sources)[sources]
    for _ in range(ITERATIONS):
        shares = probabilities[link_of_cell]
        shares /= np.repeat(np.add.reduceat(shares, starts), choices)
        counts = np.bincount(link_of_cell, shares)
        probabilities = counts / (np.bincount(sources, counts)[sources] + SMOOTHING)
    real = sources != null
    return Links(sources[real], targets[real], counts[real])
