"""What splits text into pieces. A vocabulary is a list of these."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from sentencepiece import SentencePieceProcessor

from fairseq_mixlingual.vocabulary.symbols import ControlSymbols

WORD_START = "\u2581"  # how SentencePiece writes a space


@dataclass(frozen=True)
class Segmenter(ABC):
    """A serialized model, and the languages that it splits. Its ids are its own."""

    type: ClassVar[str]
    languages: tuple[str, ...]
    model: bytes = field(repr=False)

    # Whether white space only divides words, so that a line's ids are those of its words in a row.
    by_word: ClassVar[bool] = True
    lossless: ClassVar[bool] = False  # whether it can spell any text, and so never gives <unk>

    @property
    def controls(self) -> ControlSymbols:
        return ControlSymbols()

    @property
    @abstractmethod
    def pieces(self) -> list[str]:
        """The name of each id, as dict.txt lists it."""

    @abstractmethod
    def spellings(self) -> list[bytes]:
        """The UTF-8 of each id, after a space if it starts a word. Empty for a control symbol."""

    @abstractmethod
    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of texts. If `by_word`, their only white space is single spaces."""

    def encode_as(self, texts: Sequence[str], lang: str) -> list[list[int]]:
        """`encode`, for a segmenter that treats its languages differently to override."""
        return self.encode(texts)

    def finish(self, words: list[str]) -> str:
        """A line of text from what the spellings gave."""
        return " ".join(words)


class SentencePieces(Segmenter):
    """Lossless: a character that no piece holds is spelt in bytes."""

    type, lossless = "sentencepiece", True

    @cached_property
    def processor(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.model)

    @cached_property
    def pieces(self) -> list[str]:
        return self.processor.id_to_piece(list(range(len(self.processor))))

    def spellings(self) -> list[bytes]:
        return [self._spelling(own, piece) for own, piece in enumerate(self.pieces)]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        if len(texts) > 1 and WORD_START not in "".join(texts):
            return self.processor.encode(list(texts), num_threads=1)
        return [self._encode_one(text) for text in texts]

    def _encode_one(self, text: str) -> list[int]:
        # SentencePiece would read a typed U+2581 as a space. The text has no line feed, so one
        # can stand in for it, and be swapped for its bytes afterwards.
        ids = self.processor.encode(text.replace(WORD_START, "\n"))
        if WORD_START not in text:
            return ids
        line_feed, *typed = (self.processor[f"<0x{b:02X}>"] for b in f"\n{WORD_START}".encode())
        return [new for old in ids for new in (typed if old == line_feed else [old])]

    def _spelling(self, own: int, piece: str) -> bytes:
        if self.processor.is_byte(own):
            return bytes.fromhex(piece[3:-1])  # <0xE9>
        if self.processor.is_control(own) or self.processor.is_unknown(own):
            return b""
        return piece.replace(WORD_START, " ").encode()
