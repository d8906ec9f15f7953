"""Ways to corrupt a text. None makes it longer."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fairseq_mixlingual.vocabulary.vocabulary import Tokens

Mask = NDArray[np.bool_]


def choose_tokens(length: int, probability: float, rng: Generator) -> Mask:
    """Choose each position with a probability, and at least one."""
    chosen = rng.random(length) < probability
    if not chosen.any():
        chosen[rng.integers(length)] = True
    return chosen


def choose_spans(length: int, share: float, mean_span: float, rng: Generator) -> Mask:
    """Choose a fixed share of the positions, in runs of a fixed mean length, as T5 does."""
    count = max(1, round(length * share))
    gaps = length - count + 1
    spans = min(max(1, round(count / mean_span)), count, gaps)
    cuts = np.sort(rng.permutation(count - 1)[: spans - 1]) + 1
    span_lengths = np.diff([0, *cuts, count])
    unchosen_before = np.sort(rng.permutation(gaps)[:spans])
    chosen = np.zeros(length, bool)
    chosen[np.arange(count) + np.repeat(unchosen_before, span_lengths)] = True
    return chosen


def replace_spans(tokens: Tokens, chosen: Mask, sentinels: Tokens) -> tuple[Tokens, Tokens]:
    """Replace each run of chosen tokens by a sentinel.

    Returns the result, and each sentinel followed by the tokens that it hides. Once the sentinels
    run out, the rest of the text is left as it is.
    """
    starts = chosen & ~np.append(False, chosen[:-1])
    span = np.cumsum(starts) - 1
    chosen = chosen & (span < len(sentinels))
    starts &= chosen
    sentinel = sentinels.take(span, mode="clip")
    corrupted = np.where(starts, sentinel, tokens)[starts | ~chosen]
    hidden = np.stack([sentinel, tokens], axis=1)[np.stack([starts, chosen], axis=1)]
    return corrupted, hidden


def shuffle_locally(tokens: Tokens, window: float, rng: Generator) -> Tokens:
    """Reorder tokens so that each moves fewer than `window` places."""
    return tokens[np.argsort(np.arange(len(tokens)) + rng.uniform(0, window, len(tokens)))]


def drop_tokens(tokens: Tokens, probability: float, rng: Generator) -> Tokens:
    """Drop each token with a probability, but keep at least one."""
    return tokens[choose_tokens(len(tokens), 1 - probability, rng)]


def mask_tokens(tokens: Tokens, probability: float, mask: int, rng: Generator) -> Tokens:
    """Replace each token by the one shared mask with a probability."""
    return np.where(rng.random(len(tokens)) < probability, mask, tokens)
