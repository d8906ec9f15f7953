"""A public model's tokenizer as a vocabulary, with the conventions of its family."""

import json
import re
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_mixlingual.checkpoints.export_folder import read_transformers_record
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import public_families
from fairseq_mixlingual.families.public import LANGUAGE_CODE, PublicFamily
from fairseq_mixlingual.importing import hub, public_files
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.vocabulary import symbols
from fairseq_mixlingual.vocabulary.conventions import SOURCE, TARGET, Conventions
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.public_tokenizers import (
    MappedSentencePieces,
    PublicTokenizer,
    TokenizerJson,
)
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary
from fairseq_mixlingual.vocabulary.wordpieces import RESERVED

_SENTINEL = re.compile(r"▁?<extra_id_(\d+)>")
_WHERE_IT_WAS = ("is_local", "local_files_only", "name_or_path", "tokenizer_file")


def public_family_of(model: str | Path) -> PublicFamily:
    found = hub.read_json(hub.require_file(model, "config.json")).get("model_type")
    if not isinstance(found, str) or found not in public_families():
        names = ", ".join(family.name for family in public_families().values())
        raise InputError(
            f"{model} is a {found} model; name one of {names}, or start a UniLM from an encoder "
            "with `--bert`"
        )
    return public_families()[found]


def read_public_vocabulary(model: str | Path) -> tuple[Vocabulary, list[Route]]:
    """The vocabulary of an encoder-decoder, and the routes that it is known to do."""
    if (record := read_transformers_record(model)) and not record["conventions"]:
        raise InputError(
            f"{model} is for transformers; here, name the checkpoint that it came from"
        )
    family = public_family_of(model)
    tokenizer, rows = public_files.load_tokenizer(model), public_files.load_config(model).vocab_size
    tokens = _tokens(tokenizer, rows, model)
    code_format, codes = _language_codes(tokenizer, tokens, family)
    pretraining = family.pretraining(tokenizer, codes)
    sources, targets = list(pretraining.sources), list(pretraining.targets)
    languages = dict.fromkeys(
        lang for route in pretraining.routes for lang in route[1:] if lang != ANY
    )
    written = _only_written(sources, targets, codes)
    if record:  # it is split as it was in training
        written = _only_written(*map(record["conventions"].get, ("sources", "targets", "codes")))
    code_symbols = [code_format.format(code) for code in codes]
    segmenter = _segmenter(
        model, tokenizer, rows, list(languages), code_symbols, written, family.sentencepiece_files
    )
    generation = public_files.load_generation_config(model)
    if generation.eos_token_id not in (None, tokenizer.eos_token_id, [tokenizer.eos_token_id]):
        raise InputError(
            f"{model} ends its output with id {generation.eos_token_id}, but its tokenizer with "
            f"{tokenizer.eos_token_id}; save the model with its own tokenizer"
        )
    conventions = Conventions(
        *_templates(family, tokenizer, generation, segmenter.pieces, code_symbols),
        codes,
        code_format,
        pretraining.objective,
        sources,
        targets,
        # Byte-level BPE would join a space to the next word, and so change the text's own ids.
        joint="\n" if segmenter.stored["settings"].get("byte_level") else " ",
    )
    if record:  # one of our exports, whose tokenizer no longer tells what it was trained with
        conventions = Conventions.from_record(record["conventions"])
        trained = (lang for _, *langs in record["routes"] for lang in langs if lang != ANY)
        segmenter = replace(segmenter, languages=tuple(dict.fromkeys([*languages, *trained])))
    return Vocabulary([segmenter], conventions), list(pretraining.routes)


def read_encoder_vocabulary(model: str | Path) -> Vocabulary:
    rows = hub.read_json(hub.require_file(model, "config.json")).get("vocab_size", 0)
    return Vocabulary([_segmenter(model, public_files.load_tokenizer(model), rows)])


def _segmenter(
    model: str | Path,
    tokenizer: Any,
    rows: int,
    languages: Sequence[str] = (),
    codes: Collection[str] = (),
    target_languages: Sequence[str] = (),
    sentencepiece_files: Mapping[str, str] | None = None,
) -> PublicTokenizer:
    """`tokenizer` for an embedding of so many `rows`. No text will encode to one of `codes`."""
    tokens = _tokens(tokenizer, rows, model)
    controls = _controls(tokenizer, tokens, model)
    marked = {str(each) for each in tokenizer.added_tokens_decoder.values() if each.special}
    marked |= {"", *tokenizer.all_special_tokens, *codes, *controls.sentinels}
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if wordpiece := backend is not None and type(backend.model).__name__ == "WordPiece":
        marked |= set(filter(RESERVED.fullmatch, tokens))
    special = [row for row, token in enumerate(tokens) if token in marked]
    parts = languages, _saved_files(tokenizer), tokens, special, controls
    clean_up = bool(tokenizer.clean_up_tokenization_spaces)

    if backend:
        return TokenizerJson.of(
            *parts,
            byte_level=type(backend.decoder).__name__ == "ByteLevel",
            wordpiece=wordpiece,
            clean_up_spaces=clean_up and not wordpiece and type(backend.model).__name__ != "BPE",
        )
    if not sentencepiece_files:
        raise InputError(
            f"{model} has a kind of {type(tokenizer).__name__} that is not supported; name a "
            "model with a tokenizer.json"
        )
    return MappedSentencePieces.of(
        *parts,
        models=dict(sentencepiece_files),
        target_languages=list(target_languages),
        clean_up_spaces=clean_up,
    )


def _tokens(tokenizer: Any, rows: int, model: str | Path) -> list[str]:
    """The token of each row, or "" where it has none."""
    ids = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    special = set(tokenizer.all_special_tokens)  # bart-large-cnn has no row for its <mask>
    if extra := [token for token, row in ids.items() if row >= rows and token not in special]:
        raise InputError(
            f"{model} has no embedding for {len(extra):,} of its tokens, such as {extra[0]!r}; "
            "save the model with its own tokenizer"
        )
    names = {row: token for token, row in ids.items()}
    return [names.get(row, "") for row in range(rows)]


def _controls(tokenizer: Any, tokens: list[str], model: str | Path) -> symbols.ControlSymbols:
    """A mask or sentinels that it lacks keep our names, and get rows when data is prepared."""
    pad, eos, unk = (
        tokenizer.pad_token,
        tokenizer.eos_token or tokenizer.sep_token,
        tokenizer.unk_token,
    )
    if not {pad, eos, unk} <= set(tokens) or pad == eos:
        raise InputError(
            f"{model} lacks a padding, an end or an unknown token of its own; "
            "save the model with its own tokenizer"
        )
    numbered = {int(found[1]): found[0] for found in map(_SENTINEL.fullmatch, tokens) if found}
    sentinels = [numbered[number] for number in sorted(numbered)]
    mask = tokenizer.mask_token or (sentinels.pop() if len(sentinels) > 1 else symbols.MASK)
    bos = next(each for each in (tokenizer.bos_token, tokenizer.cls_token, pad) if each in tokens)
    return symbols.ControlSymbols(bos, pad, eos, unk, mask, sentinels or symbols.SENTINELS)


def _language_codes(
    tokenizer: Any, tokens: list[str], family: PublicFamily
) -> tuple[str, list[str]]:
    """How a language's symbol is spelt, and the languages that have one."""
    special = set(tokenizer.all_special_tokens) | set(getattr(tokenizer, "lang_code_to_id", ()))
    for form in family.code_formats:
        pattern = re.compile(form.format(LANGUAGE_CODE))
        marked = (token for token in tokens if form != "{}" or token in special)
        if codes := [found[1] for found in map(pattern.fullmatch, marked) if found]:
            return form, codes
    return "{}", []


def _only_written(sources: list[str], targets: list[str], codes: list[str]) -> list[str]:
    """The languages that Marian splits with target.spm. If both sides are groups, none is known."""
    written = (targets or codes) if sources else targets
    return [lang for lang in written if lang not in sources]


def _templates(
    family: PublicFamily, tokenizer: Any, generation: Any, pieces: list[str], codes: Collection[str]
) -> tuple[list[str], list[str], list[str]]:
    """The symbols before and after a source, as the tokenizer adds them, and the prompt."""
    framed = [SOURCE if pieces[i] in codes else pieces[i] for i in tokenizer("")["input_ids"]]
    end = framed.index(tokenizer.eos_token) if tokenizer.eos_token in framed else len(framed)
    before, after = framed[:end], framed[end:]
    starts = generation.decoder_start_token_id, generation.bos_token_id, tokenizer.pad_token_id
    prompt = [pieces[next(start for start in starts if start is not None)]]
    if SOURCE in after and family.starts_with_code:
        return before, after, [TARGET]
    if SOURCE in framed:
        return before, after, [*prompt, TARGET]
    if generation.forced_bos_token_id is not None:
        prompt.append(pieces[generation.forced_bos_token_id])
    return [*before, TARGET] if codes else before, after, prompt


def _saved_files(tokenizer: Any) -> dict[str, bytes]:
    """The same bytes wherever the tokenizer was loaded from, since they enter its hash."""
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
    config = json.loads(files["tokenizer_config.json"])
    kept = {key: value for key, value in config.items() if key not in _WHERE_IT_WAS}
    files["tokenizer_config.json"] = json.dumps(kept, indent=1, sort_keys=True).encode()
    if "tokenizer.json" in files:  # it is saved indented, at twice the size
        described = json.loads(files["tokenizer.json"])
        files["tokenizer.json"] = json.dumps(described, ensure_ascii=False).encode()
    return files
