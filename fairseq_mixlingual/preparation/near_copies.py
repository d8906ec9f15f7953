"""Which texts of a large corpus are near copies of a few given ones.

A text is the set of its shingles: each run of 24 bytes of its letters and digits, which is about
four English words or eight Chinese characters. All the shingles of the given texts are indexed,
and every fourth one of a corpus's text is looked up, so the work grows only with the corpus.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

SHINGLE, STRIDE = 24, 4  # bytes
SHORTEST = 40  # bytes; a shorter text is only ever an exact copy
# Two texts are near copies if they share so much of all their shingles, or of the shorter one's.
LEAST_JACCARD, LEAST_CONTAINED = 0.3, 0.8
STOCK = 20  # a shingle that more of the given texts have is a stock phrase, and points to none
_FILTER_BITS = 25
_NOT_WORD = bytes(code for code in range(128) if not chr(code).isalnum())
_MULTIPLIERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


class Matches(NamedTuple):
    """Pairs of a text that was looked up and a given one."""

    texts: Ints
    given: Ints
    is_contained: NDArray[np.bool_]  # whether one is a part of the other, rather than like it


class NearCopies:
    def __init__(self, given: Sequence[str]) -> None:
        hashes, owners, _ = _shingles(given, 1)
        order = np.lexsort((owners, hashes))
        hashes, owners = hashes[order], owners[order]
        is_new = np.r_[True, (hashes[1:] != hashes[:-1]) | (owners[1:] != owners[:-1])][
            : len(order)
        ]
        hashes, self._owners = hashes[is_new], owners[is_new]
        self._hashes, self._starts, self._counts = np.unique(
            hashes, return_index=True, return_counts=True
        )
        self._sizes = np.bincount(self._owners, minlength=len(given))
        stock = np.bincount(self._owners, np.repeat(self._counts > STOCK, self._counts), len(given))
        self.stock_shares = stock / self._sizes.clip(1)  # of each given text
        self._may_have = np.zeros(1 << _FILTER_BITS, bool)  # far quicker to ask than the index
        self._may_have[self._hashes >> np.uint64(64 - _FILTER_BITS)] = True

    def matches(self, texts: Sequence[str]) -> Matches:
        hashes, owners, sizes = _shingles(texts, STRIDE)
        likely = self._may_have[hashes >> np.uint64(64 - _FILTER_BITS)]
        hashes, owners = hashes[likely], owners[likely]
        places = self._hashes.searchsorted(hashes).clip(max=len(self._hashes) - 1)
        found = (self._hashes[places] == hashes) & (self._counts[places] <= STOCK)
        # A text that repeats a phrase has its shingles once.
        distinct = np.unique(owners[found] * len(self._hashes) + places[found])
        owners, places = np.divmod(distinct, max(len(self._hashes), 1))

        counts = self._counts[places]
        offsets = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        given = self._owners[np.repeat(self._starts[places], counts) + offsets]
        pairs, hits = np.unique(
            np.repeat(owners, counts) * len(self._sizes) + given, return_counts=True
        )
        owners, given = np.divmod(pairs, max(len(self._sizes), 1))

        own_size, given_size = STRIDE * sizes[owners], self._sizes[given]
        shorter = np.minimum(own_size, given_size)
        shared = np.minimum(STRIDE * hits, shorter)
        is_contained = shared >= LEAST_CONTAINED * shorter
        is_near = is_contained | (shared >= LEAST_JACCARD * (own_size + given_size - shared))
        return Matches(owners[is_near], given[is_near], is_contained[is_near])


def _shingles(texts: Sequence[str], stride: int) -> tuple[NDArray[np.uint64], Ints, Ints]:
    """Their hashes, the text of each, and how many each text has."""
    folded = [_fold(text) for text in texts]
    lengths = np.fromiter(map(len, folded), np.int64, len(folded))
    counts = np.where(lengths >= SHORTEST, (lengths - SHINGLE) // stride + 1, 0)
    owners = np.repeat(np.arange(len(folded)), counts)
    firsts = lengths.cumsum() - lengths - stride * (counts.cumsum() - counts)
    places = np.repeat(firsts, counts) + stride * np.arange(len(owners))
    data = b"".join([*folded, bytes(8)])
    words = np.ndarray((len(data) - 7,), "<u8", data, strides=(1,))  # one from each byte on
    hashes = np.zeros(len(places), np.uint64)
    for number, multiplier in enumerate(_MULTIPLIERS):
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ words[places + 8 * number]) * multiplier
    return hashes, owners, counts


def _fold(text: str) -> bytes:
    """Rougher than `keys.fold`, and several times as fast: a mark costs only the shingles on it."""
    if text.isascii():
        return text.encode().lower().translate(None, _NOT_WORD)
    for mark in "‘’“”„–—\xa0":
        text = text.replace(mark, "")
    return text.lower().encode().translate(None, _NOT_WORD)
