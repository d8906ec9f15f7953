"""Minimum Bayes risk decoding (Kumar and Byrne 2004), with the overlap of words as the gain."""

from collections import Counter
from statistics import fmean

from fairseq_mixlingual.search.hypotheses import Candidate
from fairseq_mixlingual.text.words import split_words


def by_consensus(candidates: list[Candidate], lang: str) -> list[Candidate]:
    """Best first. A score becomes the mean F1 of a text's words against those of all the texts."""
    words = [Counter(split_words(text, lang)) for text, _ in candidates]
    scored = [
        Candidate(text, fmean(_overlap(own, other) for other in words))
        for (text, _), own in zip(candidates, words, strict=True)
    ]
    return sorted(scored, key=lambda each: -each.score)


def _overlap(a: Counter[str], b: Counter[str]) -> float:
    return 2 * (a & b).total() / max(a.total() + b.total(), 1)
