"""The tokenizers of public models. Their ids are the rows of the model's embedding.

The model of such a segmenter holds the files that transformers saves, so that an export can write
them again, but it runs without transformers.
"""

import base64
import json
import re
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import regex
from sentencepiece import SentencePieceProcessor

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.vocabulary.detokenize import detokenize
from fairseq_mixlingual.vocabulary.segmenters import WORD_START, Segmenter
from fairseq_mixlingual.vocabulary.symbols import ControlSymbols

T = TypeVar("T", bound="PublicTokenizer")

BYTE_PIECE = re.compile("<0x([0-9A-F]{2})>")
# transformers' `clean_up_tokenization_spaces` takes the spaces out of these, in this order.
_SPACED = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")


class PublicTokenizer(Segmenter):
    """Splits every language, and reads white space as its model was trained to."""

    by_word = False

    @classmethod
    def of(
        cls: type[T],
        languages: Sequence[str],
        files: Mapping[str, bytes],
        tokens: Sequence[str],
        special: Collection[int],
        controls: ControlSymbols,
        **settings: Any,
    ) -> T:
        """`tokens` names each row of the model, and no text encodes to a `special` one."""
        stored = {
            "files": {name: base64.b64encode(files[name]).decode() for name in sorted(files)},
            "tokens": list(tokens),
            "special": sorted(special),
            "controls": controls._asdict(),
            "settings": settings,
        }
        return cls(tuple(languages), json.dumps(stored, ensure_ascii=False).encode())

    @cached_property
    def stored(self) -> dict[str, Any]:
        return json.loads(self.model)

    @property
    def files(self) -> dict[str, bytes]:
        return {name: base64.b64decode(data) for name, data in self.stored["files"].items()}

    @property
    def controls(self) -> ControlSymbols:
        return ControlSymbols(*(self.stored["controls"][name] for name in ControlSymbols._fields))

    @cached_property
    def pieces(self) -> list[str]:
        """A row whose token is missing, repeated or would break dict.txt is named by its number."""
        tokens = self.stored["tokens"]
        last = {token: row for row, token in enumerate(tokens)}
        return [
            token if last[token] == row and token.split() == [token] else f"<row_{row}>"
            for row, token in enumerate(tokens)
        ]

    def spellings(self) -> list[bytes]:
        special = set(self.stored["special"])
        return [
            b"" if row in special else self._spelling(token)
            for row, token in enumerate(self.stored["tokens"])
        ]

    def decode(self, ids: list[int]) -> str:
        """The text of ids that all have a spelling."""
        return self.clean_up(self._decode(ids))

    def clean_up(self, text: str) -> str:
        for spaced in _SPACED if self.stored["settings"].get("clean_up_spaces") else ():
            text = text.replace(spaced, spaced.replace(" ", ""))
        if joined := self.stored["settings"].get("joined"):  # see `WordStarts`
            text = regex.sub(joined, "", text)
        return text

    def _spelling(self, token: str) -> bytes:
        return token.replace(WORD_START, " ").encode()

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...


class TokenizerJson(PublicTokenizer):
    """A tokenizer.json: T5, BART, mBART, NLLB, RoBERTa, XLM-R and an imported BERT."""

    type = "tokenizer.json"

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        # The batch call would start threads, beside our processes and before a loader's fork.
        return [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]

    def _decode(self, ids: list[int]) -> str:
        if self.stored["settings"].get("wordpiece"):
            spellings = (self._spelling(self.stored["tokens"][row]) for row in ids)
            return detokenize(b"".join(spellings).decode().split())
        if self.stored["settings"].get("byte_fallback"):
            spellings = (self._spelling(self.stored["tokens"][row]) for row in ids)
            return b"".join(spellings).decode(errors="ignore")
        return self._tokenizer.decode(ids)

    def _spelling(self, token: str) -> bytes:
        if self.stored["settings"].get("byte_level") and set(token) <= _BYTES.keys():
            return bytes(_BYTES[letter] for letter in token)
        if self.stored["settings"].get("wordpiece"):
            return (token[2:] if token.startswith("##") else f" {token}").encode()
        if self.stored["settings"].get("byte_fallback") and (byte := BYTE_PIECE.fullmatch(token)):
            return bytes.fromhex(byte[1])
        return super()._spelling(token)

    @cached_property
    def _tokenizer(self) -> Any:
        """With names for its control symbols that no text has, so that a typed </s> is text."""
        described = json.loads(self.files["tokenizer.json"])
        model, tokens = described["model"], self.stored["tokens"]
        special = {tokens[row] for row in self.stored["special"]}
        special |= {added["content"] for added in described["added_tokens"] if added["special"]}

        def rename(token: str) -> str:
            return f"\0 {token} \0" if token in special else token

        if isinstance(model["vocab"], dict):
            model["vocab"] = {rename(token): row for token, row in model["vocab"].items()}
        else:
            model["vocab"] = [[rename(token), score] for token, score in model["vocab"]]
        if self.stored["settings"].get("byte_fallback"):  # transformers leaves it off for mT5
            model["byte_fallback"] = True
        if model.get("unk_token"):
            model["unk_token"] = rename(model["unk_token"])
        for added in described["added_tokens"]:
            if added["content"] in special:
                added |= {"content": rename(added["content"]), "special": True}
        described |= {"post_processor": None, "truncation": None, "padding": None}
        tokenizer = import_extra("tokenizers", "pretrained").Tokenizer.from_str(
            json.dumps(described)
        )
        tokenizer.encode_special_tokens = True  # as text
        return tokenizer

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickled tokenizer forgets `encode_special_tokens`, so a worker builds its own."""
        return self.__class__, (self.languages, self.model)


class MappedSentencePieces(PublicTokenizer):
    """A SentencePiece model whose pieces have their rows in a table: M2M-100 and Marian.

    Marian has a second model, for the languages that it writes.
    """

    type = "mapped sentencepiece"

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        return self._encode(self._processors["source"], texts)

    def encode_as(self, texts: Sequence[str], lang: str) -> list[list[int]]:
        only_written = match_language(lang, self.stored["settings"].get("target_languages", ()))
        return self._encode(self._processors["target" if only_written else "source"], texts)

    def _encode(self, processor: SentencePieceProcessor, texts: Sequence[str]) -> list[list[int]]:
        rows = self._rows
        unk = self.pieces.index(self.controls.unk)
        split = processor.encode(list(texts), out_type=str, num_threads=1)
        return [[rows.get(piece, unk) for piece in pieces] for pieces in split]

    def _decode(self, ids: list[int]) -> str:
        tokens = self.stored["tokens"]
        text = self._processors["source"].decode_pieces([tokens[row] for row in ids])
        return text.replace(WORD_START, " ")

    @cached_property
    def _rows(self) -> dict[str, int]:
        special = set(self.stored["special"])
        return {token: n for n, token in enumerate(self.stored["tokens"]) if n not in special}

    @cached_property
    def _processors(self) -> dict[str, SentencePieceProcessor]:
        files, names = self.files, self.stored["settings"]["models"]
        return {side: SentencePieceProcessor(model_proto=files[names[side]]) for side in names}


class AddedSymbols(Segmenter):
    """What a public tokenizer gains for a data-bin: its languages, their codes, and sentinels."""

    type = "added symbols"

    @classmethod
    def of(cls, languages: Sequence[str], symbols: Sequence[str]) -> "AddedSymbols":
        return cls(tuple(languages), json.dumps(list(symbols)).encode())

    @property
    def pieces(self) -> list[str]:
        return json.loads(self.model)

    def spellings(self) -> list[bytes]:
        return [b""] * len(self.pieces)

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        raise TypeError("the public tokenizer splits the text of every language")


def _byte_alphabet() -> dict[str, int]:
    """The letters of byte-level BPE: a printable byte is itself, and the others follow 255."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    return {chr(b): b for b in printable} | {chr(256 + n): b for n, b in enumerate(others)}


_BYTES = _byte_alphabet()
