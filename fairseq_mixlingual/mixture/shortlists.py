"""Which pieces each language is written in, to restrict a model's output to."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

COVERAGE = 0.999  # of the tokens; the rest are mostly words quoted from other languages
BLOCKS, BLOCK_TOKENS = 64, 1 << 16  # read from each shard, evenly spaced


def find_shortlists(data: DataBin, split: str) -> dict[str, Tokens]:
    """For each language, the most frequent pieces of its text. Every corpus counts alike."""
    vocabulary = data.vocabulary
    shares: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(vocabulary)))
    for corpus in data.corpora:
        if split in corpus.splits:
            for lang, shard in zip(corpus.langs, corpus.open(split), strict=True):
                counts = np.bincount(_sample(shard.ids), minlength=len(vocabulary))
                counts = counts[: len(vocabulary)] * vocabulary.is_text
                if counts.any():
                    shares[vocabulary.resolve_language(lang)] += counts / counts.sum()
    return {lang: _most_frequent(share) for lang, share in shares.items()}


def _sample(ids: Tokens) -> Tokens:
    if len(ids) <= BLOCKS * BLOCK_TOKENS:
        return ids
    return np.concatenate([part[:BLOCK_TOKENS] for part in np.array_split(ids, BLOCKS)])


def _most_frequent(shares: NDArray[np.float64]) -> Tokens:
    order = np.argsort(-shares, kind="stable")
    last = np.searchsorted(np.cumsum(shares[order]), COVERAGE * shares.sum())
    return np.sort(order[: last + 1])
