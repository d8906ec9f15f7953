"""The order in which a beam tries its next pieces: the likeliest first, or at random."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fairseq_mixlingual.search.options import SearchOptions

Scores = NDArray[np.float32]  # (V,)
TRIES = (16, 512)  # pieces are ranked so many at a time, and the rest are never tried
LAST_RESORT = 1e3  # taken off a piece that top-k or top-p leaves out


def ranked(scores: Scores) -> Iterator[int]:
    """The columns of the highest scores that are finite, best first."""
    given: set[int] = set()
    for count in TRIES:
        for column in _best(scores, count).tolist():
            if not scores[column] > -math.inf:
                return
            if column not in given:
                given.add(column)
                yield column


def with_noise(
    scores: Tensor, options: SearchOptions, rngs: Sequence[np.random.Generator]
) -> Tensor:
    """Log-probabilities (N, V) plus Gumbel noise, so that each row's highest is a fair draw.

    The next highest is a fair draw among the rest. Each row has its own generator, so a sample
    does not depend on its batch.
    """
    noise = np.stack([rng.gumbel(size=scores.size(1)) for rng in rngs]).astype(np.float32)
    noisy = scores + torch.from_numpy(noise).to(scores.device)
    if not options.top_k and options.top_p == 1:
        return noisy
    return noisy.where(_nucleus(scores, options.top_k, options.top_p), scores - LAST_RESORT)


def drawn(scores: Scores, options: SearchOptions, rng: np.random.Generator) -> Iterator[int]:
    """Columns drawn without replacement."""
    return ranked(with_noise(torch.from_numpy(scores)[None], options, [rng])[0].numpy())


def _nucleus(scores: Tensor, top_k: int, top_p: float) -> Tensor:
    """A mask of the fewest among the `top_k` best that have `top_p` of their probability."""
    top_k = min(top_k or scores.size(1), scores.size(1))
    pool = scores.topk(top_k).values if top_k < scores.size(1) else scores
    for count in (min(top_k, TRIES[-1]), top_k):  # sorting them all is seldom needed
        best, columns = scores.topk(count)
        shares = (best - pool.logsumexp(1, keepdim=True)).exp().double()
        if (shares.sum(1) >= top_p).all():
            break
    is_needed = shares.cumsum(1) - shares < top_p
    return torch.zeros_like(scores, dtype=torch.bool).scatter_(1, columns, is_needed)


def _best(scores: Scores, count: int) -> NDArray[np.int64]:
    rest = max(len(scores) - count, 0)
    columns = np.sort(np.argpartition(scores, rest)[rest:])
    return columns[np.argsort(-scores[columns], kind="stable")]
