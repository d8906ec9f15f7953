"""Which training rows would give away a valid or test item. docs/data.md explains the rules."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.prepare.keys import BLANK, Keys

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


def _common(keys: Keys) -> Keys:
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct[counts > COMMON]


@dataclass(frozen=True)
class HeldOut:
    """The keys of the texts that training must not see."""

    given: Keys  # from the manifest's valid and test files
    drawn: Keys  # from the valid sets that were drawn from training text
    generic: Keys  # held-out texts that stay, since they summarize many different articles

    @classmethod
    def gather(
        cls, given: list[Keys], drawn: list[Keys], training: list[Keys], summaries: list[Keys]
    ) -> "HeldOut":
        """Each array has shape (rows, sides). `summaries` are the `training` ones of that kind."""
        given_keys, drawn_keys = union(given), union(drawn)
        every = union([given_keys, drawn_keys])
        pairs = (np.unique(keys[among(keys[:, 1], every)], axis=0) for keys in summaries)
        generic = union(_common(distinct[:, 1]) for distinct in pairs)
        # The draw was ours, not the user's, so it must not cost them all copies of a stock phrase.
        stock = union(_common(keys[among(keys, drawn_keys)]) for keys in training)
        return cls(
            np.setdiff1d(given_keys, generic),
            np.setdiff1d(drawn_keys, union([generic, stock])),
            np.intersect1d(generic, given_keys),
        )
