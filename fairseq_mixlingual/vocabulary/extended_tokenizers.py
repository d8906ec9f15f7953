"""A public tokenizer with more pieces. They follow its own, whose ids stay as they are."""

import json
from collections.abc import Mapping

from fairseq_mixlingual.vocabulary.public_tokenizers import PublicTokenizer


def extensible_rows(tokenizer: PublicTokenizer) -> int | None:
    """How many pieces it has, if it is a unigram model that lists them all. T5's is one."""
    model = json.loads(tokenizer.files.get("tokenizer.json", b"{}")).get("model", {})
    if model.get("type") != "Unigram" or any(tokenizer.stored["tokens"][len(model["vocab"]) :]):
        return None
    return len(model["vocab"])


def extend_tokenizer(tokenizer: PublicTokenizer, scores: Mapping[str, float]) -> PublicTokenizer:
    """Any rows without a token at the end give way to the new pieces."""
    files, stored = tokenizer.files, tokenizer.stored
    described = json.loads(files["tokenizer.json"])
    rows = len(described["model"]["vocab"])
    described["model"]["vocab"] += scores.items()
    files["tokenizer.json"] = json.dumps(described, ensure_ascii=False).encode()
    tokens = [*stored["tokens"][:rows], *scores]
    special = [row for row in stored["special"] if row < rows]
    parts = files, tokens, special, tokenizer.controls
    return tokenizer.of(tokenizer.languages, *parts, **stored["settings"])
