"""Grouping texts that nearly repeat each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from fairseq_mixlingual.preparation.keys import fold

PHRASE = 3  # words


def families(items: Sequence[tuple[str, Sequence[str]]]) -> list[list[int]]:
    """Group items, each a text and its titles, and return their indices.

    Two are related if they share a title, or half of the shorter text's phrases. A family holds
    all the relatives of its members.
    """
    parents = list(range(len(items)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    sizes: list[int] = []
    owners: dict[tuple[str, ...], list[int]] = defaultdict(list)
    first_with: dict[bytes, int] = {}
    for index, (text, titles) in enumerate(items):
        phrases = _phrases(text)
        sizes.append(len(phrases))
        shared = Counter(chain.from_iterable(owners[phrase] for phrase in phrases))
        relatives = [n for n, count in shared.items() if 2 * count >= min(sizes[n], sizes[index])]
        relatives += [first_with.setdefault(fold(title), index) for title in titles]
        for relative in relatives:
            parents[root(relative)] = root(index)
        for phrase in phrases:
            owners[phrase].append(index)

    groups = defaultdict(list)
    for index in range(len(items)):
        groups[root(index)].append(index)
    return list(groups.values())


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[i : i + PHRASE]) for i in range(max(1, len(words) - PHRASE + 1))}
