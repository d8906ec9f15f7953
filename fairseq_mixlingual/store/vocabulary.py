"""The shared vocabulary. It only ever grows, so an id keeps its meaning for good."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from fairseq_mixlingual.atomic import atomic_write
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.store import FORMAT, check_format, symbols

Tokens = NDArray[np.int64]

WORD_START = "\u2581"  # how SentencePiece writes a space


def normalize(text: str) -> str:
    """Turn each run of white space into one space. Nothing else about a text is changed."""
    return " ".join(text.split())


@dataclass(frozen=True)
class Segmenter:
    """A serialized SentencePiece model, and the languages that it splits."""

    languages: tuple[str, ...]
    model: bytes

    @cached_property
    def processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.model)

    @cached_property
    def pieces(self) -> list[str]:
        return self.processor.id_to_piece(list(range(len(self.processor))))


class Vocabulary:
    """The pieces of a first segmenter, followed by the new pieces of each later one.

    A language keeps the segmenter and the output rows that it was added with, so adding another
    language changes neither its shards nor its summaries.
    """

    def __init__(self, segmenters: Sequence[Segmenter]) -> None:
        self.segmenters = tuple(segmenters)
        self.languages = [lang for segmenter in segmenters for lang in segmenter.languages]
        self.lineage: list[str] = []  # the hash after each segmenter, oldest first
        self.sizes: list[int] = []  # the size after each segmenter
        self._index: dict[str, int] = {}
        self._shared_ids: list[Tokens] = []  # for each segmenter, its own ids -> ours
        digest = hashlib.sha256()
        for segmenter in segmenters:
            ids = [self._index.setdefault(piece, len(self._index)) for piece in segmenter.pieces]
            self._shared_ids.append(np.array(ids))
            self.sizes.append(len(self._index))
            digest.update(json.dumps(segmenter.languages).encode() + segmenter.model)
            self.lineage.append(digest.hexdigest()[:16])

        self.symbols = list(self._index)
        self.bos, self.pad, self.eos, self.unk = map(self.index, symbols.FAIRSEQ_SPECIALS)
        self.mask = self.index(symbols.MASK)
        self.sentinels: Tokens = np.array([self.index(name) for name in symbols.SENTINELS])

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def hash(self) -> str:
        return self.lineage[-1]

    def extends(self, other: "Vocabulary") -> bool:
        """Whether this is `other`, or `other` with languages added."""
        return other.hash in self.lineage

    def index(self, symbol: str) -> int:
        return self._index[symbol]

    def check_language(self, lang: str) -> None:
        if lang not in self.languages:
            raise InputError(
                f"unknown language {lang!r}; this vocabulary knows {', '.join(self.languages)} "
                "(see `mixlingual add-language`)"
            )

    def language_tag(self, lang: str) -> int:
        self.check_language(lang)
        return self.index(symbols.language_tag(self.languages.index(lang)))

    def output_size(self, lang: str) -> int:
        """Text in `lang` is predicted among the ids below this."""
        return self.sizes[self._segmenter_of(lang)]

    @cached_property
    def is_text(self) -> NDArray[np.bool_]:
        """For each id, whether it spells text rather than being a control symbol."""
        return np.array([bool(spelling) for spelling in self._spellings])

    def encode(self, text: str, lang: str) -> Tokens:
        """The ids of a text, without an end symbol."""
        number = self._segmenter_of(lang)
        # SentencePiece would read a typed U+2581 as a space. A normalized text has no line feed,
        # so one can stand in for it, and be swapped for its bytes afterwards.
        text = normalize(text).replace(WORD_START, "\n")
        ids = self._shared_ids[number][self.segmenters[number].processor.encode(text)]
        if "\n" not in text:
            return ids
        swap = {self.index("<0x0A>"): [self.index(f"<0x{b:02X}>") for b in WORD_START.encode()]}
        return np.array([new for old in ids.tolist() for new in swap.get(old, [old])])

    def decode(self, ids: Iterable[int]) -> str:
        """One line of clean text. Control symbols and stray bytes are left out."""
        return normalize(b"".join(self._spellings[i] for i in ids).decode(errors="ignore"))

    def render(self, ids: Iterable[int]) -> str:
        """Like `decode`, with control symbols spelt out for a person to read."""
        tags = {self.language_tag(lang): f"<{lang}>" for lang in self.languages}
        parts = (self._spellings[i] or f" {tags.get(i, self.symbols[i])} ".encode() for i in ids)
        return normalize(b"".join(parts).decode(errors="replace"))

    def to_dict(self) -> dict[str, Any]:
        """The form that vocabulary.json and checkpoints store."""
        return {
            "format": FORMAT,
            "hash": self.hash,
            "ancestors": self.lineage[:-1],
            "segmenters": [
                {
                    "type": "sentencepiece",
                    "languages": list(segmenter.languages),
                    "model": base64.b64encode(segmenter.model).decode(),
                }
                for segmenter in self.segmenters
            ],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], where: object) -> "Vocabulary":
        damaged = InputError(f"{where}: the vocabulary is damaged; restore the file from a copy")
        try:
            check_format(stored["format"], where)
            vocabulary = cls(
                [
                    Segmenter(tuple(entry["languages"]), base64.b64decode(entry["model"]))
                    for entry in stored["segmenters"]
                ]
            )
        except InputError:
            raise
        except (KeyError, RuntimeError, TypeError, ValueError):
            raise damaged from None
        if vocabulary.hash != stored.get("hash"):
            raise damaged
        return vocabulary

    def save(self, data_bin: Path) -> None:
        """Write vocabulary.json, and the dict.txt that fairseq-preprocess takes."""
        with atomic_write(data_bin / "dict.txt") as file:
            listed = self.symbols[len(symbols.FAIRSEQ_SPECIALS) :]
            file.writelines(f"{symbol} 1\n" for symbol in listed)
        with atomic_write(data_bin / "vocabulary.json") as file:
            json.dump(self.to_dict(), file, indent=1)

    @classmethod
    def load(cls, data_bin: Path) -> "Vocabulary":
        path = data_bin / "vocabulary.json"
        if not path.is_file():
            raise InputError(f"{data_bin} has no vocabulary.json; run `mixlingual prepare` first")
        try:
            stored = json.loads(path.read_bytes())
        except ValueError:
            stored = {}
        return cls.from_dict(stored, path)

    def _segmenter_of(self, lang: str) -> int:
        self.check_language(lang)
        return next(n for n, each in enumerate(self.segmenters) if lang in each.languages)

    @cached_property
    def _spellings(self) -> list[bytes]:
        """The UTF-8 bytes of each id, empty for a control symbol."""
        spellings = [b""] * len(self)
        for segmenter, shared_ids in zip(self.segmenters, self._shared_ids, strict=True):
            processor = segmenter.processor
            for own, piece in enumerate(segmenter.pieces):
                if processor.is_byte(own):
                    spellings[shared_ids[own]] = bytes.fromhex(piece[3:-1])  # <0xE9>
                elif not (processor.is_control(own) or processor.is_unknown(own)):
                    spellings[shared_ids[own]] = piece.replace(WORD_START, " ").encode()
        return spellings
