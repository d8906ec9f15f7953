"""What a tokenizer's new pieces mean: for each, the old pieces that translate it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from fairseq_mixlingual.preparation.alignment import align
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

MAX_CELLS = 50_000_000  # a new piece with an old one; aligning them takes about 2 GB
SHARPNESS, MOST_TRANSLATIONS = 2, 8  # the power of its count by which a translation is weighed
CANDIDATES = 32  # of a piece's aligned ones, for a dictionary to choose among
ENTRY_COUNT = 4.0  # a dictionary's first translation counts as much as so many aligned sentences
CONFIRMED = 3.0  # the factor on the count of an aligned piece that the dictionary has too

Counts = dict[int, Counter[int]]  # for each new piece, how often each old one translates it


class Pair(NamedTuple):
    text: str  # in a script that the tokenizer lacks
    lang: str
    other: str | None  # the same in one that it has


def translations_of_pieces(
    sentences: list[Pair], entries: list[Pair], vocabulary: Vocabulary, first: int
) -> dict[str, dict[str, float]]:
    """For each piece from the id `first` on, its translations with their shares.

    Sentences show which sense of a common word is the usual one, and a dictionary's `entries`
    have the rare words, on which alignment only guesses.
    """
    counts = _aligned(sentences, vocabulary, first)
    for piece, listed in _listed(entries, vocabulary, first).items():
        for other, count in listed.items():
            counts[piece][other] = CONFIRMED * counts[piece][other] + count  # type: ignore[assignment]

    names, found = vocabulary.symbols, {}
    for piece, own in counts.items():
        weights = {other: count**SHARPNESS for other, count in own.most_common(MOST_TRANSLATIONS)}
        if total := sum(weights.values()):
            found[names[piece]] = {names[n]: round(each / total, 3) for n, each in weights.items()}
    return found


def _aligned(sentences: list[Pair], vocabulary: Vocabulary, first: int) -> Counts:
    counts: Counts = defaultdict(Counter)
    encoded = [(np.array(a, int), np.array(b, int)) for a, b in _encoded(sentences, vocabulary)]
    if not encoded:
        return counts
    cells = np.cumsum([(len(source) + 1) * len(target) for source, target in encoded])
    links = align(encoded[: np.searchsorted(cells, MAX_CELLS, "right")], len(vocabulary))
    kept = (links.sources >= first) & (links.targets < first) & vocabulary.is_text[links.targets]
    new, old, times = (each[kept] for each in (links.sources, links.targets, links.counts))
    order = np.lexsort((-times, new))
    ranks = np.arange(len(order)) - new[order].searchsorted(new[order])
    best = order[ranks < CANDIDATES]
    for piece, other, count in zip(
        *(each[best].tolist() for each in (new, old, times)), strict=True
    ):
        counts[piece][other] = count
    return counts


def _listed(entries: list[Pair], vocabulary: Vocabulary, first: int) -> Counts:
    """A later translation of a word counts less, and so does each piece of a longer one."""
    counts: Counts = defaultdict(Counter)
    senses: Counter[str] = Counter()
    for entry, (word, translation) in zip(entries, _encoded(entries, vocabulary), strict=True):
        senses[entry.text] += 1
        new = [piece for piece in word if piece >= first]
        old = [piece for piece in translation if piece < first and _has_letters(piece, vocabulary)]
        for piece in new:
            for place, other in enumerate(old):
                share = (
                    senses[entry.text] ** -0.5 / len(old) ** 0.5 / (1 + place / 4) / len(new) ** 2
                )
                counts[piece][other] += ENTRY_COUNT * share
    return counts


def _has_letters(piece: int, vocabulary: Vocabulary) -> bool:
    return bool(vocabulary.spellings[piece].strip(b" -'"))


def _encoded(pairs: list[Pair], vocabulary: Vocabulary) -> list[tuple[list[int], list[int]]]:
    assert vocabulary.public_tokenizer
    encode = vocabulary.public_tokenizer.encode
    texts, others = [pair.text for pair in pairs], [pair.other or "" for pair in pairs]
    return list(zip(encode(texts), encode(others), strict=True))
