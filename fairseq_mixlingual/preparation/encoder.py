"""`Vocabulary.encode` for a great deal of text.

Where no piece spans a space, a text's ids are those of its words in a row. Most words recur, and
looking one up is far quicker than splitting it again.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

Encoded = tuple[bytes, NDArray[np.int32]]  # items as a .bin holds them, and their sizes

CACHE_WORDS = 400_000  # for all languages together
LONGEST_WORD = 24  # a longer one, such as a Chinese sentence, will hardly come again


def id_type(vocabulary: Vocabulary) -> np.dtype:
    """The type that fairseq-preprocess chooses."""
    return np.dtype("<u2" if len(vocabulary) < 65500 else "<u4")


class Encoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.type = id_type(vocabulary)
        self.cache: dict[str, dict[str, bytes]] = defaultdict(dict)  # language, word -> ids

    def __reduce__(self) -> tuple[type["Encoder"], tuple[Vocabulary]]:
        """A worker process starts with an empty cache."""
        return Encoder, (self.vocabulary,)

    def encode(self, texts: Sequence[str], lang: str) -> Encoded:
        by_word = self.vocabulary.segmenters[0].by_word
        items = self._look_up(texts, lang) if by_word else self._encode_each(texts, lang)
        sizes = np.fromiter(map(len, items), np.int32, len(items)) // self.type.itemsize + 1
        eos = np.array(self.vocabulary.eos, self.type).tobytes()
        return eos.join([*items, b""]), sizes

    def _look_up(self, texts: Sequence[str], lang: str) -> list[bytes]:
        if sum(map(len, self.cache.values())) > CACHE_WORDS:
            self.cache.clear()
        known = self.cache[lang]
        split = [text.split() for text in texts]
        new = list(set(chain.from_iterable(split)).difference(known))
        known.update(zip(new, self._encode_each(new, lang), strict=True))
        items = [b"".join(map(known.__getitem__, words)) for words in split]
        for word in new:
            if len(word) > LONGEST_WORD:
                del known[word]
        return items

    def encode_rows(
        self, split: str, rows: list[Row], langs: tuple[str, ...]
    ) -> tuple[str, list[Encoded]]:
        """Each side of a batch of rows, and the split that they are for."""
        return split, [self.encode([row[n] for row in rows], lang) for n, lang in enumerate(langs)]

    def _encode_each(self, texts: Sequence[str], lang: str) -> list[bytes]:
        ids, sizes = self.vocabulary.encode_batch(texts, lang)
        data = ids.astype(self.type).tobytes()
        bounds = np.cumsum([0, *sizes]) * self.type.itemsize
        return [data[start:end] for start, end in pairwise(bounds.tolist())]
