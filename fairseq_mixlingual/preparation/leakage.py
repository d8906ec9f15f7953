"""Which training rows would give away a valid or test item, by docs/guides/data.md."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.preparation.keys import BLANK, Keys

Mask = NDArray[np.bool_]

COMMON = 5  # a text that recurs more often than this says nothing about any one item
BLOCK = 1 << 20


def union(arrays: Iterable[Keys]) -> Keys:
    """The distinct keys of texts, sorted."""
    keys = np.unique(np.concatenate([np.empty(0, np.uint64), *(each.ravel() for each in arrays)]))
    return keys[keys != BLANK]


def among(keys: Keys, wanted: Keys) -> Mask:
    """`np.isin` for sorted `wanted`, in little memory however many keys there are."""
    found = np.zeros(keys.shape, bool)
    if len(wanted):
        for start in range(0, len(keys), BLOCK):
            block = keys[start : start + BLOCK]
            nearest = wanted.take(wanted.searchsorted(block), mode="clip")
            found[start : start + BLOCK] = nearest == block
    return found


def rows_with(keys: Keys, wanted: Keys) -> Mask:
    """The rows that have a wanted text on either side."""
    return np.logical_or.reduce(among(keys, wanted), axis=1)


def generic_summaries(held_out: Keys, summary_corpora: Iterable[Keys]) -> Keys:
    """The held-out texts that one corpus gives as the summary of many different articles."""
    pairs = (np.unique(keys[among(keys[:, 1], held_out)], axis=0) for keys in summary_corpora)
    return union(_common(distinct[:, 1]) for distinct in pairs)


def stock_phrases(held_out: Keys, corpora: Iterable[Keys]) -> Keys:
    """The held-out texts that one corpus repeats many times."""
    return union(_common(keys[among(keys, held_out)]) for keys in corpora)


def _common(keys: Keys) -> Keys:
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct[counts > COMMON]
