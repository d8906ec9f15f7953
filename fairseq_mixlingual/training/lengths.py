"""How long a corpus's texts are in pieces, and how much they repeat themselves."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fairseq_mixlingual.preparation.manifest import Entry
from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.training.corpora import SAMPLE, spread_rows
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

BYTES_A_TOKEN = 2  # for a vocabulary that is yet to be learnt; a small one has no fewer
FRAME = 16  # positions, for a public model's instruction and symbols
MOST_POSITIONS = 1024  # of a model from scratch
LONGEST_TEXT = 256  # pieces of a further corpus's target; a longer one is no sentence or summary
BLOCKED_SIZES = range(3, 17)
REPEATING_SHARE = 0.1  # of the summaries


class Lengths(NamedTuple):
    source: int  # positions that nearly all texts fit
    target: int
    mean: float  # of an example's two sides together

    def cost(self) -> float:
        return self.mean + FRAME

    @classmethod
    def of(cls, rows: Sequence[Row], langs: Sequence[str], known: Vocabulary | None) -> "Lengths":
        """A text with one side is both its source and its target."""
        sources, targets = (_sizes([row[n] for row in rows], langs[n], known) for n in (0, -1))
        source = min(int(np.percentile(sources, 99)) + FRAME, MOST_POSITIONS)
        mean = np.minimum(sources, source).mean() + np.mean(targets)
        return cls(source, int(np.percentile(targets, 99)) + 4, float(mean))

    @classmethod
    def of_corpus(cls, entry: Entry, known: Vocabulary | None) -> "Lengths | None":
        """Of further text. A dictionary's words say nothing of the others."""
        if "train" not in entry.sources or entry.is_dictionary:
            return None
        found = cls.of(spread_rows(entry.sources["train"], SAMPLE), entry.langs, known)
        # Translations are read in both directions.
        target = max(found.target, found.source - FRAME if entry.kind == "parallel" else 0)
        return found._replace(target=min(target, LONGEST_TEXT))


def blocked_ngram_size(summaries: Sequence[str], lang: str, known: Vocabulary | None) -> int:
    """The fewest pieces in a row that these summaries seldom repeat, as they may a long name."""
    if not (known and _can_encode(known, lang)):
        return BLOCKED_SIZES[0]
    ids, sizes = known.encode_batch(summaries, lang)
    texts = [ids[start:end].tolist() for start, end in pairwise(np.cumsum([0, *sizes]))]

    def repeats(text: list[int], size: int) -> bool:
        ngrams = [tuple(text[start : start + size]) for start in range(len(text) - size + 1)]
        return len(set(ngrams)) < len(ngrams)

    for size in BLOCKED_SIZES:
        if sum(repeats(text, size) for text in texts) <= REPEATING_SHARE * len(texts):
            break
    return size


def _sizes(texts: Sequence[str], lang: str, known: Vocabulary | None) -> list[float]:
    if known and _can_encode(known, lang):
        return [float(size) for size in known.encode_batch(texts, lang)[1]]
    return [len(text.encode()) / BYTES_A_TOKEN for text in texts]


def _can_encode(vocabulary: Vocabulary, lang: str) -> bool:
    return bool(vocabulary.public_tokenizer or match_language(lang, vocabulary.languages))
