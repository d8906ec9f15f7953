"""The best output that never looks at the article, by mean ROUGE-1 F on training references."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge

SAMPLE = 10_000


def best_reference(references: Sequence[str], rouge: Rouge) -> str:
    """The reference that does best as the answer to all the others."""
    gains = _Gains(references, rouge)
    totals = np.zeros(len(gains.rows))
    for length in np.unique(gains.lengths):
        gain = gains.at(length)
        for index in np.flatnonzero(gains.lengths == length):
            totals[index] = gain[gains.rows[index]].sum()  # each gets the same from itself
    return gains.texts[int(totals.argmax())]


def best_words(references: Sequence[str], rouge: Rouge) -> str:
    """The bag of words that no other constant beats, most useful word first."""
    gains = _Gains(references, rouge)
    lengths = range(1, 3 * int(gains.lengths.max()) + 1)
    length = max(lengths, key=lambda n: np.sort(gains.at(n))[-n:].sum())
    chosen = np.argsort(-gains.at(length), kind="stable")[:length]
    spelling = {  # a stem may not stem to itself
        token: word
        for text in gains.texts
        for sentence in rouge.sentences(text)
        for token, word in zip(
            rouge.tokenizer.tokens(sentence), rouge.tokenizer.words(sentence), strict=True
        )
    }
    tokens = [token for token, _ in gains.ids]
    return " ".join(spelling[tokens[index]] for index in chosen)


class _Gains:
    """What each word adds to an output's ROUGE-1 F, summed over a sample of the references.

    F is 2 * shared / (output length + reference length). So at a given output length, the k-th
    copy of a word adds a fixed amount, from each reference that has at least k copies.
    """

    def __init__(self, references: Sequence[str], rouge: Rouge) -> None:
        if len(references) > SAMPLE:
            references = random.Random(0).sample(references, SAMPLE)
        self.ids: dict[tuple[str, int], int] = {}
        self.texts, self.rows = [], []
        for text in references:
            counts = Counter(rouge.tokenize(text).tokens)
            copies = [(token, k) for token, count in counts.items() for k in range(count)]
            if copies:
                self.texts.append(text)
                self.rows.append([self.ids.setdefault(copy, len(self.ids)) for copy in copies])
        if not self.rows:
            raise InputError("the references have no words; give --train-ref one summary a line")
        self.lengths = np.array([len(row) for row in self.rows])
        self._all = np.array(list(chain.from_iterable(self.rows)))

    def at(self, length: int) -> NDArray[np.float64]:
        """The gain of each of `ids` in an output of this length."""
        weights = np.repeat(2 / (length + self.lengths), self.lengths)
        return np.asarray(np.bincount(self._all, weights), np.float64)
