"""Reading the tokens of a BERT, and the settings of its tokenizer, from the model's files."""

import re
from pathlib import Path

from fairseq_mixlingual.checkpoints.hub import find_file, read_json
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.vocabulary.bert_vocabulary import RESERVED, SPECIALS, BertVocabulary

_SAME_AS_BERT = re.compile(r"(Bert|ConvBert|DistilBert|Electra|MobileBert)Tokenizer(Fast)?")


def read_bert_vocabulary(model: str | Path) -> BertVocabulary:
    """`model` is a folder or a Hugging Face name."""
    tokens = _read_tokens(model)
    if missing := [token for token in SPECIALS if token not in tokens]:
        raise InputError(f"{model}: its vocabulary lacks {missing[0]}; name a BERT")
    path = find_file(model, "tokenizer_config.json")
    config = read_json(path) if path else {}
    if (
        not _SAME_AS_BERT.fullmatch(str(config.get("tokenizer_class") or "BertTokenizer"))
        or not config.get("do_basic_tokenize", True)
        or config.get("never_split")
    ):
        raise InputError(f"{path} does not split words as BertTokenizer does; name a BERT")
    # Google's own releases have no such file, and lower-casing for a cased one would be wrong.
    cased = any(re.search("[A-Z]", each) and not RESERVED.fullmatch(each) for each in tokens)
    lowercase = bool(config.get("do_lower_case", not cased))
    strip_accents = config.get("strip_accents")
    return BertVocabulary(
        tokens,
        lowercase,
        strip_accents=lowercase if strip_accents is None else bool(strip_accents),
        split_chinese=bool(config.get("tokenize_chinese_chars", True)),
    )


def has_wordpieces(model: str | Path) -> bool:
    """Multilingual MiniLM is a BERT with XLM-R's tokenizer."""
    if find_file(model, "vocab.txt"):
        return True
    path = find_file(model, "tokenizer.json")
    own = read_json(path).get("model", {}) if path else {}
    return isinstance(own.get("vocab"), dict) and "merges" not in own


def _read_tokens(model: str | Path) -> list[str]:
    if path := find_file(model, "vocab.txt"):
        try:
            text = path.read_bytes().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8; copy or download it again") from None
        return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]
    if path := find_file(model, "tokenizer.json"):  # all that transformers 5 saves
        stored = read_json(path).get("model")
        if isinstance(stored, dict) and stored.get("type", "WordPiece") == "WordPiece":
            rows = stored.get("vocab")
            if isinstance(rows, dict) and rows and "merges" not in stored:
                names = {row: token for token, row in rows.items()}
                return [names.get(row, "") for row in range(max(names) + 1)]
    raise InputError(
        f"{model} has no vocab.txt, so no WordPiece vocabulary; "
        "name a BERT, such as google-bert/bert-base-cased"
    )
