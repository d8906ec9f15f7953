"""`Vocabulary.encode` for a great deal of text.

No piece spans a space, so a text's ids are those of its words in a row. Most words recur, and
looking one up is far quicker than splitting it again.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.prepare.source import Row
from fairseq_mixlingual.store.vocabulary import Vocabulary

Encoded = tuple[bytes, NDArray[np.int32]]  # items as a .bin holds them, and their sizes

CACHE_WORDS = 400_000  # for all languages together
LONGEST_WORD = 24  # a longer one, such as a Chinese sentence, will hardly come again


def id_type(vocabulary: Vocabulary) -> np.dtype:
    """The type that fairseq-preprocess chooses."""
    return np.dtype("<u2" if len(vocabulary) < 65500 else "<u4")


class _Words(dict[str, bytes]):
    """The ids of any word of a language, as bytes."""

    def __init__(self, vocabulary: Vocabulary, lang: str) -> None:
        self.vocabulary, self.lang, self.type = vocabulary, lang, id_type(vocabulary)

    def __missing__(self, word: str) -> bytes:
        ids = self.vocabulary.encode(word, self.lang).astype(self.type).tobytes()
        if len(word) <= LONGEST_WORD:
            self[word] = ids
        return ids


class Encoder:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.type = id_type(vocabulary)
        self.words = {lang: _Words(vocabulary, lang) for lang in vocabulary.languages}

    def __reduce__(self) -> tuple[type["Encoder"], tuple[Vocabulary]]:
        return Encoder, (self.vocabulary,)

    def encode(self, texts: Sequence[str], lang: str) -> Encoded:
        if sum(map(len, self.words.values())) > CACHE_WORDS:
            for words in self.words.values():
                words.clear()
        look_up = self.words[lang].__getitem__
        items = [b"".join(map(look_up, text.split())) for text in texts]
        sizes = np.fromiter(map(len, items), np.int32, len(items)) // self.type.itemsize + 1
        eos = np.array(self.vocabulary.eos, self.type).tobytes()
        return eos.join([*items, b""]), sizes

    def encode_rows(
        self, split: str, rows: list[Row], langs: tuple[str, ...]
    ) -> tuple[str, list[Encoded]]:
        """Each side of a batch of rows, and the split that they are for."""
        return split, [self.encode([row[n] for row in rows], lang) for n, lang in enumerate(langs)]
