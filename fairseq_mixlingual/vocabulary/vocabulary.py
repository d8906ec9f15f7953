"""The shared vocabulary. It only ever grows, so an id keeps its meaning for good."""

import base64
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.stored import read_json, reporting_damage
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.text.languages import base_language, match_language
from fairseq_mixlingual.vocabulary import symbols
from fairseq_mixlingual.vocabulary.added_pieces import AddedPieces, NewPiece, WordStarts, extended
from fairseq_mixlingual.vocabulary.conventions import Conventions
from fairseq_mixlingual.vocabulary.public_tokenizers import (
    AddedSymbols,
    MappedSentencePieces,
    PublicTokenizer,
    TokenizerJson,
)
from fairseq_mixlingual.vocabulary.segmenters import Segmenter, SentencePieces
from fairseq_mixlingual.vocabulary.wordpieces import WordPieces

Tokens = NDArray[np.int64]

GAP = "\ufffd"  # Unicode's sign for a character that was lost
FORMAT = Format("vocabulary", [lambda record: {**record, "conventions": None}, dict, dict])
SEGMENTERS: dict[str, type[Segmenter]] = {
    each.type: each
    for each in (
        SentencePieces,
        WordPieces,
        TokenizerJson,
        MappedSentencePieces,
        AddedSymbols,
        AddedPieces,
        WordStarts,
    )
}


def normalize(text: str) -> str:
    """Turn each run of white space into one space. Nothing else about a text is changed."""
    return " ".join(text.split())


class Vocabulary:
    """The pieces of a first segmenter, followed by the new pieces of each later one.

    A language keeps the segmenter and the output rows that it was added with, so adding another
    language changes neither its shards nor its summaries. A public tokenizer splits them all.
    """

    def __init__(
        self, segmenters: Sequence[Segmenter], conventions: Conventions | None = None
    ) -> None:
        """`conventions` come with the tokenizer of a public encoder-decoder."""
        self.segmenters, self.conventions = tuple(segmenters), conventions
        self.languages = [lang for segmenter in segmenters for lang in segmenter.languages]
        self.lineage = _lineage(segmenters, conventions)  # the hash after each segmenter
        self.sizes: list[int] = []  # the size after each segmenter
        self._index: dict[str, int] = {}
        self._shared_ids: list[Tokens] = []  # for each segmenter, its own ids -> ours
        for segmenter in segmenters:
            ids = [self._index.setdefault(piece, len(self._index)) for piece in segmenter.pieces]
            self._shared_ids.append(np.array(ids, np.int64))
            self.sizes.append(len(self._index))

        self.symbols = list(self._index)
        self.controls = segmenters[0].controls
        self.bos, self.pad, self.eos, self.unk = map(self.index, self.controls[:4])

    def __len__(self) -> int:
        return len(self.symbols)

    def __contains__(self, symbol: str) -> bool:
        return symbol in self._index

    @property
    def mask(self) -> int:
        return self.index(self.controls.mask)

    @cached_property
    def sentinels(self) -> Tokens:
        return np.array([self.index(name) for name in self.controls.sentinels])

    @property
    def hash(self) -> str:
        return self.lineage[-1]

    def extends(self, other: "Vocabulary") -> bool:
        """Whether this is `other`, or `other` with languages added."""
        return other.hash in self.lineage

    def with_segmenter(self, segmenter: Segmenter) -> "Vocabulary":
        return Vocabulary([*self.segmenters, segmenter], self.conventions)

    def index(self, symbol: str) -> int:
        return self._index[symbol]

    @property
    def all_languages(self) -> list[str]:
        """With those that a public model has a code for."""
        codes = self.conventions.codes if self.conventions else []
        claimed = {match_language(lang, codes) for lang in self.languages}
        return [*self.languages, *(code for code in codes if code not in claimed)]

    def resolve_language(self, lang: str) -> str:
        """This vocabulary's spelling of a code. A public encoder-decoder may be asked for any."""
        if known := match_language(lang, self.languages):
            return known
        if self.conventions:
            codes = self.conventions.codes  # among them, zh_TW must not become zh
            return match_language(lang, codes) or (lang if codes else base_language(lang))
        raise InputError(
            f"unknown language {lang!r}; this vocabulary knows {', '.join(self.languages)} "
            "(see `mixlingual add-language`)"
        )

    def language_tag(self, lang: str) -> int:
        return self.index(symbols.language_tag(self.languages.index(self.resolve_language(lang))))

    def output_size(self, lang: str) -> int:
        """Text in `lang` is predicted among the ids below this."""
        return len(self) if self.public_tokenizer else self.sizes[self._segmenter_number(lang)]

    @cached_property
    def is_text(self) -> NDArray[np.bool_]:
        """For each id, whether it spells text rather than being a control symbol."""
        return np.array([bool(spelling) for spelling in self.spellings])

    @cached_property
    def is_writable(self) -> NDArray[np.bool_]:
        """For each id, whether it is text that a file may hold. No reader takes a NUL."""
        return np.array([spelling not in (b"", b"\0") for spelling in self.spellings])

    @cached_property
    def is_space(self) -> NDArray[np.bool_]:
        """For each id, whether it spells nothing but the start of a word."""
        return np.array([spelling == b" " for spelling in self.spellings])

    @cached_property
    def added_pieces(self) -> dict[str, NewPiece]:
        """Those that a public tokenizer has gained."""
        added = (each.new for each in self.segmenters if isinstance(each, AddedPieces))
        return {piece: new for pieces in added for piece, new in pieces.items()}

    @cached_property
    def public_tokenizer(self) -> PublicTokenizer | None:
        """With its added pieces."""
        if not isinstance(first := self.segmenters[0], PublicTokenizer):
            return None
        tokenizer = extended(first, self.symbols, self.added_pieces) if self.added_pieces else first
        word_starts = next((each for each in self.segmenters if isinstance(each, WordStarts)), None)
        return word_starts.applied_to(tokenizer) if word_starts else tokenizer

    @property
    def wordpieces(self) -> WordPieces | None:
        """The segmenter of a vocabulary that was taken from a BERT."""
        first = self.segmenters[0]
        return first if isinstance(first, WordPieces) else None

    def rows_in(self, start: "Vocabulary") -> Tokens | None:
        """For each id, its row in the model with that vocabulary, or -1. None if it is another."""
        if self.extends(start):
            return np.r_[np.arange(len(start)), np.full(len(self) - len(start), -1)]
        if not (self.wordpieces and start.public_tokenizer):
            return None
        own, theirs = self.wordpieces.bert["tokens"], start.public_tokenizer.stored["tokens"]
        if not all(token in (mine, "") for mine, token in zip_longest(own, theirs, fillvalue="")):
            return None
        return np.array([self.wordpieces.rows.get(symbol, -1) for symbol in self.symbols])

    def encode(self, text: str, lang: str) -> Tokens:
        """The ids of a text, without an end symbol."""
        return self.encode_batch([text], lang)[0]

    def encode_batch(self, texts: Sequence[str], lang: str) -> tuple[Tokens, list[int]]:
        """The ids of several texts, end to end, and how many ids each text has."""
        number = self._segmenter_number(lang)
        segmenter = self.segmenter_of(lang)
        if segmenter.by_word:
            texts = list(map(normalize, texts))
        own = segmenter.encode_as(["" if text.isspace() else text for text in texts], lang)
        ids = np.fromiter(chain.from_iterable(own), np.int64)
        return ids if self.public_tokenizer else self._shared_ids[number][ids], list(map(len, own))

    def decode(self, ids: Iterable[int]) -> str:
        """One line of clean text. Control symbols, <unk> and stray bytes are left out."""
        if tokenizer := self.public_tokenizer:
            return normalize(tokenizer.decode([i for i in ids if self.spellings[i]]))
        spelt = b"".join(self.spellings[i] for i in ids)
        return self.segmenters[0].finish(spelt.decode(errors="ignore").split())

    def decode_with_gaps(self, ids: Sequence[int]) -> str:
        """Like `decode`, with a `GAP` for each <unk>: a character that has no piece."""
        if self.unk not in ids:
            return self.decode(ids)
        spelt = b"".join(GAP.encode() if i == self.unk else self.spellings[i] for i in ids)
        text = normalize(spelt.decode(errors="replace"))
        return self.public_tokenizer.clean_up(text) if self.public_tokenizer else text

    def render(self, ids: Iterable[int]) -> str:
        """Like `decode`, with control symbols spelt out for a person to read."""
        tags = {symbols.language_tag(n): f"<{lang}>" for n, lang in enumerate(self.languages)}
        names = [tags.get(symbol, symbol) for symbol in self.symbols]
        parts = (self.spellings[i] or f" {names[i]} ".encode() for i in ids)
        return normalize(b"".join(parts).decode(errors="replace"))

    def to_dict(self) -> dict[str, Any]:
        """The form that vocabulary.json and checkpoints store."""
        return {
            "format": FORMAT.version,
            "hash": self.hash,
            "ancestors": self.lineage[:-1],
            "conventions": self.conventions and self.conventions.to_record(),
            "segmenters": [
                {
                    "type": segmenter.type,
                    "languages": list(segmenter.languages),
                    "model": base64.b64encode(segmenter.model).decode(),
                }
                for segmenter in self.segmenters
            ],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any], where: object) -> "Vocabulary":
        damaged = f"{where}: the vocabulary is damaged; restore the file from a copy"
        with reporting_damage(damaged):
            record = FORMAT.read(stored, where)
            conventions = record["conventions"] and Conventions.from_record(record["conventions"])
            segmenters = [_segmenter(entry) for entry in record["segmenters"]]
            # The hash may leave out keys that another program has added to the conventions.
            for hashed in (conventions, conventions and replace(conventions, stored=None)):
                if _lineage(segmenters, hashed)[-1] == record["hash"]:  # before any is parsed
                    return cls(segmenters, hashed or None)
            raise InputError(damaged)

    def save(self, data_bin: Path) -> None:
        """Write vocabulary.json, and the dict.txt that fairseq-preprocess takes."""
        with atomic_write(data_bin / "dict.txt") as file:
            listed = [symbol for symbol in self.symbols if symbol not in symbols.FAIRSEQ_SPECIALS]
            file.writelines(f"{symbol} 1\n" for symbol in listed)
        with atomic_write(data_bin / "vocabulary.json") as file:
            json.dump(self.to_dict(), file, indent=1)

    @classmethod
    def load(cls, data_bin: Path) -> "Vocabulary":
        path = data_bin / "vocabulary.json"
        if not path.is_file():
            raise InputError(f"{data_bin} has no vocabulary.json; run `mixlingual prepare` first")
        try:
            stored = read_json(path)
        except ValueError:
            stored = {}
        return cls.from_dict(stored, path)

    def segmenter_of(self, lang: str) -> Segmenter:
        return self.public_tokenizer or self.segmenters[self._segmenter_number(lang)]

    def _segmenter_number(self, lang: str) -> int:
        if self.public_tokenizer:
            return 0
        lang = self.resolve_language(lang)
        return next(n for n, each in enumerate(self.segmenters) if lang in each.languages)

    @cached_property
    def spellings(self) -> list[bytes]:
        """The UTF-8 bytes of each id, empty for a control symbol."""
        spellings = [b""] * len(self)
        for segmenter, shared_ids in zip(self.segmenters, self._shared_ids, strict=True):
            for index, spelling in zip(shared_ids.tolist(), segmenter.spellings(), strict=True):
                spellings[index] = spelling
        return spellings


def _lineage(segmenters: Sequence[Segmenter], conventions: Conventions | None) -> list[str]:
    digest = hashlib.sha256(json.dumps(conventions.to_record()).encode() if conventions else b"")
    hashes = []
    for segmenter in segmenters:
        digest.update(json.dumps(segmenter.languages).encode() + segmenter.model)
        hashes.append(digest.hexdigest()[:16])
    return hashes


def _segmenter(entry: Mapping[str, Any]) -> Segmenter:
    return SEGMENTERS[entry["type"]](tuple(entry["languages"]), base64.b64decode(entry["model"]))
