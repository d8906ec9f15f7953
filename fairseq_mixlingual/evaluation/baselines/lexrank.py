"""Continuous LexRank (Erkan and Radev 2004): the sentences that most resemble all the others."""

import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.evaluation.scoring.tokenizers import Tokenizer, tokenizer_for
from fairseq_mixlingual.text.sentences import join_sentences

logger = logging.getLogger(__name__)

JUMP = 0.15  # the chance that the random walk starts anew
MAX_SENTENCES = 1000  # the work grows with the square of this


def extract(sentences: Sequence[str], count: int, lang: str) -> str:
    if len(sentences) > MAX_SENTENCES:
        logger.warning(f"an article is cut to its first {MAX_SENTENCES:,} sentences")
    return join_sentences(most_central(sentences, count, tokenizer_for(lang)), lang)


def most_central(sentences: Sequence[str], count: int, tokenizer: Tokenizer) -> list[str]:
    """The `count` best different sentences, in the article's order. Ties go to the earlier."""
    sentences = sentences[:MAX_SENTENCES]
    words = [[word for word in tokenizer.tokens(s) if word[0].isalnum()] for s in sentences]
    ranking = np.argsort(-centrality(words).round(12), kind="stable")
    best = list(dict.fromkeys(sentences[index] for index in ranking))[:count]
    return sorted(best, key=sentences.index)


def centrality(sentences: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    """Where a walk stays that steps between sentences in proportion to their tf-idf cosine.

    The idf comes from this article's sentences, so no summary depends on another article.
    """
    size = len(sentences)
    frequencies = Counter(word for words in sentences for word in dict.fromkeys(words))
    if not frequencies:
        return np.zeros(size)
    columns = {word: column for column, word in enumerate(frequencies)}
    vectors = np.zeros((size, len(columns)))
    for row, words in enumerate(sentences):
        np.add.at(vectors[row], np.array([columns[word] for word in words], np.intp), 1)
    vectors *= np.log((size + 1) / np.array(list(frequencies.values())))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    similarity = vectors @ vectors.T
    steps = similarity / similarity.sum(axis=1, keepdims=True).clip(1e-12)
    return np.linalg.solve(np.eye(size) - (1 - JUMP) * steps.T, np.full(size, JUMP / size))
