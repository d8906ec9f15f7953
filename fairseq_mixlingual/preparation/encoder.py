"""`Vocabulary.encode` for a great deal of text.

Where no piece spans a space, a text's ids are those of its words in a row. Most words recur, and
looking one up is far quicker than splitting it again.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

Encoded = tuple[bytes, NDArray[np.int32]]  # items as a .bin holds them, and their sizes

CACHE_WORDS = 400_000  # for all languages together
LONGEST_WORD = 24  # a longer one, such as a Chinese sentence, will hardly come again
END = ""  # it stands for the end of a text, since no word is empty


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
        eos = np.array(self.vocabulary.eos, self.type).tobytes()
        if self.vocabulary.segmenters[0].by_word:
            data = self._look_up(texts, lang, eos)
        else:
            data = eos.join([*self._encode_each(texts, lang), b""])
        ends = np.flatnonzero(np.frombuffer(data, self.type) == self.vocabulary.eos)
        return data, np.diff(ends, prepend=-1).astype(np.int32)

    def _look_up(self, texts: Sequence[str], lang: str, eos: bytes) -> bytes:
        """Each word is looked up once, since so large a table is slow to reach."""
        if sum(map(len, self.cache.values())) > CACHE_WORDS:
            self.cache.clear()
        known, words = self.cache[lang], []
        known[END] = eos
        for text in texts:
            words += text.split()
            words.append(END)
        found: list[Any] = list(map(known.get, words))
        lacking = [place for place, ids in enumerate(found) if ids is None]
        new = list({words[place] for place in lacking})
        encoded = dict(zip(new, self._encode_each(new, lang), strict=True))
        for place in lacking:
            found[place] = encoded[words[place]]
        known.update((word, ids) for word, ids in encoded.items() if len(word) <= LONGEST_WORD)
        return b"".join(found)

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
