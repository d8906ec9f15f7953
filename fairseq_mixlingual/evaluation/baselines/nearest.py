"""The summary of the most similar training article. A model that only remembers scores this."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from fairseq_mixlingual.text.words import split_words

MOST_CHARACTERS = 3000  # of each article


def nearest_summaries(
    articles: Sequence[str], training: Iterable[Sequence[str]], lang: str
) -> list[str]:
    """By the cosine of two articles' sets of words, in which a rare word counts for more."""
    words = [set(split_words(text[:MOST_CHARACTERS], lang)) for text in articles]
    counts = Counter(word for each in words for word in each)
    weights = {word: np.log((len(articles) + 1) / n) ** 2 for word, n in counts.items()}
    unseen = np.log(len(articles) + 1) ** 2
    having: dict[str, list[int]] = {word: [] for word in counts}
    for index, each in enumerate(words):
        for word in each:
            having[word].append(index)
    owners = {word: np.array(indices) for word, indices in having.items()}

    best, summaries = np.full(len(articles), -1.0), np.full(len(articles), "", object)
    for article, summary in training:
        own = sorted(set(split_words(article[:MOST_CHARACTERS], lang)))
        shared = [word for word in own if word in owners]
        length = np.sqrt(sum(weights.get(word, unseen) for word in own)) or 1.0
        indices = np.concatenate([np.empty(0, int), *(owners[word] for word in shared)])
        gains = np.repeat([weights[w] for w in shared], np.array([counts[w] for w in shared], int))
        similarities = np.bincount(indices, gains, len(articles)) / length
        summaries[similarities > best] = " ".join(summary.split())
        best = np.maximum(best, similarities)
    return summaries.tolist()
