"""A BERT's list of tokens and the settings of its tokenizer."""

import re
from dataclasses import dataclass, field

from fairseq_mixlingual.vocabulary import symbols

SPECIALS = {
    "[CLS]": symbols.BOS,
    "[PAD]": symbols.PAD,
    "[SEP]": symbols.EOS,
    "[UNK]": symbols.UNK,
    "[MASK]": symbols.MASK,
}
# Words are cut at every bracket, so no text gives a token such as [unused7] or <S>.
RESERVED = re.compile(r"\[.+\]|<.+>")


@dataclass(frozen=True)
class BertVocabulary:
    tokens: list[str] = field(repr=False)  # one for each row of BERT's embedding
    lowercase: bool
    strip_accents: bool
    split_chinese: bool
