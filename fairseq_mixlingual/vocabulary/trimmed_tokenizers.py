"""A public tokenizer with fewer pieces. Text that needs only those is split as before."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.vocabulary.public_tokenizers import PublicTokenizer


def trim_tokenizer(
    tokenizer: PublicTokenizer, needed: Iterable[int]
) -> tuple[PublicTokenizer, list[int]]:
    """The smaller tokenizer, and the old row of each of its ids. Control symbols all stay."""
    files, stored = tokenizer.files, tokenizer.stored
    tokens: list[str] = stored["tokens"]
    kept = {tokens[row] for row in (*needed, *stored["special"])} - {""}
    described = json.loads(files.get("tokenizer.json", b"{}"))
    models = set(stored["settings"].get("models", {}).values())
    if described:
        kept |= {added["content"] for added in described["added_tokens"]}
        kept |= _merge_parts(kept, described["model"].get("merges", []))
    for name in sorted(models):
        kept |= _trim_sentencepiece(files[name], kept)[1]
    rows = [row for row, token in enumerate(tokens) if token in kept]
    ids = {tokens[row]: new for new, row in enumerate(rows)}

    for name in models:
        files[name] = _trim_sentencepiece(files[name], kept)[0]
    for name in {"vocab.json", "added_tokens.json"} & files.keys():
        files[name] = _dump(
            {token: ids[token] for token in json.loads(files[name]) if token in ids}
        )
    if described:
        files["tokenizer.json"] = _dump(_trim_description(described, ids))
    config = json.loads(files["tokenizer_config.json"])
    if added := config.get("added_tokens_decoder"):
        listed = (each for each in added.values() if each["content"] in ids)
        config["added_tokens_decoder"] = {str(ids[each["content"]]): each for each in listed}
    files["tokenizer_config.json"] = _dump(config)

    special = [ids[tokens[row]] for row in stored["special"] if tokens[row] in ids]
    parts = files, list(ids), special, tokenizer.controls
    return tokenizer.of(tokenizer.languages, *parts, **stored["settings"]), rows


def _merge_parts(pieces: set[str], merges: list[list[str]]) -> set[str]:
    """All that byte-pair encoding may pass through on its way to these pieces."""
    parts: dict[str, list[str]] = {}
    for left, right in merges:
        parts.setdefault(left + right, []).extend((left, right))
    found, pending = set(pieces), list(pieces)
    while pending:
        new = set(parts.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _trim_description(described: dict[str, Any], ids: Mapping[str, int]) -> dict[str, Any]:
    model = described["model"]
    if isinstance(model["vocab"], dict):
        model["vocab"] = {token: ids[token] for token in model["vocab"] if token in ids}
    else:
        model["unk_id"] = ids[model["vocab"][model["unk_id"]][0]]
        model["vocab"] = [entry for entry in model["vocab"] if entry[0] in ids]
    if "merges" in model:
        model["merges"] = [[a, b] for a, b in model["merges"] if {a, b, a + b} <= ids.keys()]
    listed = (each for each in described["added_tokens"] if each["content"] in ids)
    described["added_tokens"] = [each | {"id": ids[each["content"]]} for each in listed]
    processor = described["post_processor"] or {}
    for each in processor.get("processors", [processor]):
        for role in {"cls", "sep"} & each.keys():
            each[role][1] = ids[each[role][0]]
        for special in each.get("special_tokens", {}).values():
            special["ids"] = [ids[token] for token in special["tokens"]]
    return described | {"padding": None, "truncation": None}


def _trim_sentencepiece(model: bytes, kept: set[str]) -> tuple[bytes, set[str]]:
    """The model with the pieces in `kept` and those that BPE builds them from, and those pieces."""
    proto = import_extra(
        "sentencepiece.sentencepiece_model_pb2", "pretrained"
    ).ModelProto.FromString(model)
    if proto.trainer_spec.model_type == proto.trainer_spec.BPE:
        kept = {p[a:b] for p in kept for a in range(len(p)) for b in range(a + 1, len(p) + 1)}
    pieces = [each for each in proto.pieces if each.piece in kept or each.type != each.NORMAL]
    del proto.pieces[:]
    proto.pieces.extend(pieces)
    return proto.SerializeToString(), {each.piece for each in pieces}


def _dump(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode()
