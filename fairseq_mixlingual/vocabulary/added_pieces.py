"""Pieces for the characters that a public tokenizer lacks. Its own pieces keep their ids."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from fairseq_mixlingual.vocabulary.public_tokenizers import PublicTokenizer, TokenizerJson
from fairseq_mixlingual.vocabulary.segmenters import WORD_START, Segmenter

# Unicode's noncharacters carry a character past a normalizer that would change it, such as "，".
STAND_INS = [chr(code) for code in range(0xFDD0, 0xFDF0)]
# As classes of characters that the regex module and the tokenizers library read alike.
HAN_AND_KANA = "[\\p{Han}\u3001-\u30ff\uff01-\uff0f\uff1a-\uff1f]"
LATIN_WORD = "[\\p{Latin}0-9#$@%]"
NEVER = -1000.0  # the log-probability of a piece that only holds a row's place


class NewPiece(NamedTuple):
    score: float  # its log-probability
    like: dict[str, float]  # the older pieces whose embeddings its own starts as a mean of


class AddedPieces(Segmenter):
    """It only names the pieces. `extended` makes the tokenizer that splits text into them."""

    type = "added pieces"

    @classmethod
    def of(cls, pieces: Mapping[str, NewPiece]) -> "AddedPieces":
        return cls((), json.dumps(pieces, ensure_ascii=False).encode())

    @cached_property
    def new(self) -> dict[str, NewPiece]:
        return {piece: NewPiece(*each) for piece, each in json.loads(self.model).items()}

    @property
    def pieces(self) -> list[str]:
        return list(self.new)

    def spellings(self) -> list[bytes]:
        return [piece.replace(WORD_START, " ").encode() for piece in self.new]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        raise TypeError("the public tokenizer splits the text of every language")


class WordStarts(Segmenter):
    """Has a Latin word in Chinese or Japanese text split as it is after a space.

    A name then has the same pieces in a text and in its translation, so a model can copy it.
    The spaces between the two scripts are left out again when the pieces are joined.
    """

    type = "word starts"

    @classmethod
    def of(cls) -> "WordStarts":
        return cls((), json.dumps({"unspaced": HAN_AND_KANA, "word": LATIN_WORD}).encode())

    @property
    def pieces(self) -> list[str]:
        return []

    def spellings(self) -> list[bytes]:
        return []

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        raise TypeError("the public tokenizer splits the text of every language")

    def applied_to(self, tokenizer: PublicTokenizer) -> PublicTokenizer:
        unspaced, word = (json.loads(self.model)[name] for name in ("unspaced", "word"))
        files, stored = tokenizer.files, tokenizer.stored
        described = json.loads(files["tokenizer.json"])
        between = f"(?<={unspaced}) (?={word})|(?<={word}) (?={unspaced})"
        joining = _replacing({"Regex": between}, "")
        parting = _replacing({"Regex": f"(?<={unspaced})(?={word})"}, " ")
        normalizers = [*filter(None, [described["normalizer"]]), joining, parting]
        described["normalizer"] = {"type": "Sequence", "normalizers": normalizers}
        decoders = [described["decoder"], {"type": "Fuse"}, joining]
        described["decoder"] = {"type": "Sequence", "decoders": decoders}
        files["tokenizer.json"] = json.dumps(described, ensure_ascii=False).encode()
        parts = files, stored["tokens"], stored["special"], tokenizer.controls
        return tokenizer.of(tokenizer.languages, *parts, **stored["settings"] | {"joined": between})


def can_extend(tokenizer: PublicTokenizer) -> bool:
    """Whether it is SentencePiece as a tokenizer.json: T5, mT5, mBART, NLLB and XLM-R."""
    settings = tokenizer.stored["settings"]
    is_other_kind = settings.get("byte_level") or settings.get("wordpiece")
    return isinstance(tokenizer, TokenizerJson) and not is_other_kind


def extended(
    tokenizer: PublicTokenizer, symbols: Sequence[str], pieces: Mapping[str, NewPiece]
) -> PublicTokenizer:
    """A tokenizer whose ids are those of all of a vocabulary's `symbols`."""
    files, stored = tokenizer.files, tokenizer.stored
    described = json.loads(files["tokenizer.json"])
    model, own = described["model"], stored["tokens"]
    tokens = [own[row] if row < len(own) and own[row] else name for row, name in enumerate(symbols)]
    special = [
        *stored["special"],
        *(n for n in range(len(own), len(tokens)) if tokens[n] not in pieces),
    ]
    if isinstance(model["vocab"], dict):
        model["vocab"] |= {
            name: row for row, name in enumerate(tokens) if name not in model["vocab"]
        }
    else:
        rest = tokens[len(model["vocab"]) :]
        model["vocab"] += [[name, pieces[name].score if name in pieces else NEVER] for name in rest]
    kept = [piece for piece in pieces if len(piece) == 1 and is_normalized_away(piece)]
    if kept and described["normalizer"]:
        described["normalizer"] = _keeping(described["normalizer"], kept)
    files["tokenizer.json"] = json.dumps(described, ensure_ascii=False).encode()
    parts = files, tokens, special, tokenizer.controls
    return tokenizer.of(tokenizer.languages, *parts, **stored["settings"])


def is_normalized_away(character: str) -> bool:
    """Whether SentencePiece's normalizer would change how it reads: "，" to ",", or "²" to "2"."""
    form = unicodedata.decomposition(character).partition(" ")[0]
    is_chinese_mark = form == "<wide>" and unicodedata.category(character).startswith("P")
    return is_chinese_mark or (
        form in ("<super>", "<sub>", "<fraction>") and not character.isalpha()
    )


def _keeping(normalizer: dict[str, Any], characters: list[str]) -> dict[str, Any]:
    pairs = list(zip(characters, STAND_INS, strict=False))
    hiding = [_replacing({"String": own}, stand_in) for own, stand_in in pairs]
    restoring = [_replacing({"String": stand_in}, own) for own, stand_in in pairs]
    return {"type": "Sequence", "normalizers": [*hiding, normalizer, *restoring]}


def _replacing(pattern: dict[str, str], new: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": pattern, "content": new}
