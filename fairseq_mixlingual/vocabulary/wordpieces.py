"""A BERT's vocabulary as data-bins and checkpoints up to format 2 may have it."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.vocabulary import symbols
from fairseq_mixlingual.vocabulary.detokenize import detokenize
from fairseq_mixlingual.vocabulary.segmenters import Segmenter

SPECIALS = {
    "[CLS]": symbols.BOS,
    "[PAD]": symbols.PAD,
    "[SEP]": symbols.EOS,
    "[UNK]": symbols.UNK,
    "[MASK]": symbols.MASK,
}
# Words are cut at every bracket, so no text gives a token such as [unused7] or <S>.
RESERVED = re.compile(r"\[.+\]|<.+>")
CONTINUES = "##"  # marks a piece that does not start a word
LONGEST_WORD = 100  # characters; BERT reads a longer one as unknown


class WordPieces(Segmenter):
    """Lossy, as BERT is: spacing is forgotten, and a word that cannot be spelt becomes <unk>."""

    type = "wordpiece"

    @cached_property
    def bert(self) -> dict[str, Any]:
        """Its `tokens`, one for each row of its embedding, and its tokenizer's settings."""
        return self._stored["bert"]

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each piece in order, with its row in BERT, or -1. Every row has exactly one piece."""
        rows = dict.fromkeys(self._stored["controls"], -1)
        last = {
            token: row for row, token in enumerate(self.bert["tokens"])
        }  # as BERT reads repeats
        for row, token in enumerate(self.bert["tokens"]):
            if last[token] != row or token.split() != [token] or token in rows:
                token = f"<row_{row}>"  # no text gives it, and its own name would break dict.txt
            rows[SPECIALS.get(token, token)] = row
        return rows

    @cached_property
    def pieces(self) -> list[str]:
        return list(self.rows)

    def spellings(self) -> list[bytes]:
        return [_spelling(piece).encode() for piece in self.pieces]

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        # The batch call would start threads, beside our processes and before a loader's fork.
        return [self._tokenizer.encode(text).ids for text in texts]

    def finish(self, words: list[str]) -> str:
        return detokenize(words)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        return json.loads(self.model)

    @cached_property
    def _tokenizer(self) -> Any:
        """It is told of no special tokens, so a typed [SEP] is split like any other text."""
        tokenizers = import_extra("tokenizers", "unilm")
        ids = {piece: own for own, piece in enumerate(self.pieces)}
        model = tokenizers.models.WordPiece(
            ids, unk_token=symbols.UNK, max_input_chars_per_word=LONGEST_WORD
        )
        tokenizer = tokenizers.Tokenizer(model)
        tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(
            handle_chinese_chars=self.bert["split_chinese"],
            strip_accents=self.bert["strip_accents"],
            lowercase=self.bert["lowercase"],
        )
        tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
        # From tokenizers 1.0 on, a Tokenizer only describes, and its compiled form encodes.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _spelling(piece: str) -> str:
    if RESERVED.fullmatch(piece):
        return ""
    return piece.removeprefix(CONTINUES) if piece.startswith(CONTINUES) else f" {piece}"
