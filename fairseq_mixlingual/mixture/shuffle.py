"""A shuffle of any length that takes no memory, for corpora of a hundred million lines."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]


def endless_shuffle(positions: NDArray[np.int64], size: int, seed: int) -> NDArray[np.int64]:
    """Look up positions in an endless list: range(size) shuffled, then shuffled anew, and so on."""
    lap, place = np.divmod(positions.astype(np.uint64), np.uint64(size))
    keys = _scramble(_scramble(lap) ^ np.uint64(seed))
    half = np.uint64(((size - 1).bit_length() + 1) // 2)
    # The network permutes up to 4 * size numbers. Following it until it lands below `size` gives
    # a permutation of range(size).
    pending = np.arange(len(place))
    while len(pending):
        place[pending] = _feistel(place[pending], keys[pending], half)
        pending = pending[place[pending] >= size]
    return place.astype(np.int64)


def _feistel(numbers: Words, keys: Words, half: np.uint64) -> Words:
    """A keyed permutation of the numbers that have 2 * half bits."""
    low = (np.uint64(1) << half) - np.uint64(1)
    left, right = numbers >> half, numbers & low
    for _ in range(4):
        keys = _scramble(keys)
        left, right = right, left ^ (_scramble(right ^ keys) & low)
    return (left << half) | right


def _scramble(words: Words) -> Words:
    """The SplitMix64 hash."""
    words = words + np.uint64(0x9E3779B97F4A7C15)
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))
