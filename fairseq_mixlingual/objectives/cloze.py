"""UniLM's cloze task: hide some tokens in place, to be predicted where they stand."""

import numpy as np
from numpy.random import Generator

from fairseq_mixlingual.objectives.noise import Mask
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


def choose_ngrams(candidates: Mask, share: float, rng: Generator) -> Mask:
    """Choose a share of the candidates, and at least one.

    A choice covers one token 80% of the time, and otherwise two or three.
    """
    left = max(1, int(share * candidates.sum() + rng.random()))
    starts = rng.permutation(np.flatnonzero(candidates))
    lengths = rng.choice([1, 2, 3], len(starts), p=[0.8, 0.1, 0.1])
    free = candidates.copy()
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        if not left:
            break
        span = free[start : start + min(length, left)]
        left -= int(span.sum())
        span[:] = False
    return candidates & ~free


def hide(tokens: Tokens, chosen: Mask, mask: int, words: Tokens, rng: Generator) -> Tokens:
    """Of the chosen tokens, 80% become the mask, 10% a random one of `words`, and 10% stay."""
    draws = rng.random(len(tokens))
    replacements = np.where(draws < 0.8, mask, rng.choice(words, len(tokens)))
    return np.where(chosen & (draws < 0.9), replacements, tokens)
