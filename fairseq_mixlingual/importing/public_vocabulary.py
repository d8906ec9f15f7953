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
from fairseq_mixlingual.families import all_families, family_of
from fairseq_mixlingual.families.public import LANGUAGE_CODE, Pretraining, PublicFamily, Published
from fairseq_mixlingual.importing import catalogue, hub, public_files
from fairseq_mixlingual.importing.adapters import base_of
from fairseq_mixlingual.objectives.routes import ANY, generating_routes
from fairseq_mixlingual.vocabulary import symbols
from fairseq_mixlingual.vocabulary.conventions import SOURCE, TARGET, Conventions
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.public_tokenizers import (
    MappedSentencePieces,
    PublicTokenizer,
    TokenizerJson,
)
from fairseq_mixlingual.vocabulary.segmenters import WORD_START
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary
from fairseq_mixlingual.vocabulary.wordpieces import RESERVED

_SENTINEL = re.compile(r"▁?<extra_id_(\d+)>")
_SUMMARIZER_NAME = re.compile(r"summ|sum(?![a-z])|cnn|wiki_?lingua|headline", re.IGNORECASE)
_WHERE_IT_WAS = ("is_local", "local_files_only", "name_or_path", "tokenizer_file")


def read_config(model: str | Path) -> dict[str, Any]:
    """For an adapter, that of its base."""
    return hub.read_json(hub.require_file(base_of(model), "config.json"))


def is_causal(config: Mapping[str, Any]) -> bool:
    """Whether it is a language model, as a chat model is, rather than an encoder-decoder."""
    classes = tuple(map(str, config.get("architectures") or ()))
    continues_text = any(name.endswith(("ForCausalLM", "LMHeadModel")) for name in classes)
    return not config.get("is_encoder_decoder") and (continues_text or "text_config" in config)


def public_family_of(model: str | Path) -> PublicFamily:
    config = read_config(model)
    found = str(config.get("model_type"))
    if is_causal(config):
        raise InputError(
            f"{model} is a chat model, which only summarizes and translates; name an "
            "encoder-decoder, such as google-t5/t5-small"
        )
    if found == "fsmt":
        raise InputError(
            f"{model} is an fsmt model, which has a vocabulary for each of its two languages; name "
            "an OPUS translator, such as Helsinki-NLP/opus-mt-en-de"
        )
    family = family_of(found)
    is_known = found in all_families() or found in public_files.encoder_decoder_types()
    if not (is_known and isinstance(family, PublicFamily)):
        raise InputError(
            f"{model} is a {found} model; name an encoder-decoder, such as a T5 or a BART, or a "
            "chat model, or start a UniLM from an encoder with `--bert`"
        )
    return family


def known_entry(model: str | Path) -> catalogue.Entry | None:
    """An adapter does what its base does, unless that is only pre-trained."""
    base = base_of(model)
    entry = catalogue.find(base, read_config(model))
    return entry if entry and (base == model or generating_routes(entry.all_routes)) else None


def read_public_vocabulary(named: str | Path) -> tuple[Vocabulary, list[Route]]:
    """The vocabulary of an encoder-decoder, and the routes that it is known to do."""
    model = base_of(named)
    if (record := read_transformers_record(model)) and not record["conventions"]:
        raise InputError(
            f"{model} is for transformers; here, name the checkpoint that it came from"
        )
    family, config, entry = public_family_of(model), read_config(model), known_entry(named)
    tokenizer = public_files.load_tokenizer(model)
    rows = public_files.load_config(model).get_text_config(decoder=True).vocab_size
    tokens = tokens_of(tokenizer, rows, model)
    code_format, codes = _language_codes(tokenizer, tokens, family)
    start_symbols = family.start_symbols(config)
    if entry and not entry.config_key:  # such as CrossSum's many-to-one, whose start is fixed
        start_symbols = {}
    if missing := sorted(set(start_symbols.values()) - set(tokens)):
        raise InputError(f"{model} has no token {missing[0]}; save it with its own tokenizer")
    codes = list(start_symbols) or codes
    pretraining = family.pretraining(Published(config, tokenizer, codes, _is_summarizer(named)))
    if entry and not codes:
        objective = "mlm" if entry.instructed else entry.all_routes[0].objective
        pretraining = Pretraining(
            objective if objective in ("mlm", "cls") else "ms", entry.all_routes
        )
    sources, targets = list(pretraining.sources), list(pretraining.targets)
    languages = dict.fromkeys(
        lang for route in pretraining.routes for lang in route[1:] if lang != ANY
    )
    written = _only_written(sources, targets, codes)
    if record:  # it is split as it was in training
        written = _only_written(*map(record["conventions"].get, ("sources", "targets", "codes")))
    code_symbols = [start_symbols.get(code) or code_format.format(code) for code in codes]
    segmenter = segmenter_of(
        model, tokenizer, rows, list(languages), code_symbols, written, family.sentencepiece_files
    )
    generation = public_files.load_generation_config(model)
    ends = end_ids(generation)
    if ends and (own := tokens.index(segmenter.controls.eos)) not in ends:
        raise InputError(
            f"{model} ends its output with id {generation.eos_token_id}, but its tokenizer with "
            f"{own}; save the model with its own tokenizer"
        )
    before, after, prompt = _templates(family, tokenizer, generation, segmenter, code_symbols)
    if start_symbols:
        before, prompt = before[: before.index(TARGET)], [TARGET]
    conventions = Conventions(
        before,
        after,
        prompt,
        codes,
        "<2{}>" if start_symbols else code_format,
        pretraining.objective,
        sources,
        targets,
        # Byte-level BPE would join a space to the next word, and so change the text's own ids.
        joint="\n" if segmenter.stored["settings"].get("byte_level") else " ",
        symbols=start_symbols,
    )
    if record:  # one of our exports, whose tokenizer no longer tells what it was trained with
        conventions = Conventions.from_record(record["conventions"])
        trained = (lang for _, *langs in record["routes"] for lang in langs if lang != ANY)
        segmenter = replace(segmenter, languages=tuple(dict.fromkeys([*languages, *trained])))
    return Vocabulary([segmenter], conventions), list(pretraining.routes)


def end_ids(generation: Any) -> list[int]:
    ends = generation.eos_token_id
    return [] if ends is None else [ends] if isinstance(ends, int) else list(ends)


def _is_summarizer(model: str | Path) -> bool:
    card = hub.read_card(model)
    tags = f"{card.get('pipeline_tag')} {card.get('tags')}"
    return "summariz" in tags or bool(_SUMMARIZER_NAME.search(Path(str(model)).name))


def read_encoder_vocabulary(model: str | Path) -> Vocabulary:
    rows = hub.read_json(hub.require_file(model, "config.json")).get("vocab_size", 0)
    return Vocabulary([segmenter_of(model, public_files.load_tokenizer(model), rows)])


def segmenter_of(
    model: str | Path,
    tokenizer: Any,
    rows: int,
    languages: Sequence[str] = (),
    codes: Collection[str] = (),
    target_languages: Sequence[str] = (),
    sentencepiece_files: Mapping[str, str] | None = None,
) -> PublicTokenizer:
    """`tokenizer` for an embedding of so many `rows`. No text will encode to one of `codes`."""
    tokens = tokens_of(tokenizer, rows, model)
    controls = _controls(tokenizer, tokens, model, codes)
    marked = {str(each) for each in tokenizer.added_tokens_decoder.values() if each.special}
    marked |= {"", *tokenizer.all_special_tokens, *codes, *controls.sentinels}
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if wordpiece := backend is not None and type(backend.model).__name__ == "WordPiece":
        marked |= set(filter(RESERVED.fullmatch, tokens))
    special = [row for row, token in enumerate(tokens) if token in marked]
    parts = languages, _saved_files(tokenizer), tokens, special, controls
    clean_up = bool(tokenizer.clean_up_tokenization_spaces)

    if backend:
        spells_bytes: dict[str, Any] = {"byte_fallback": True} if "<0xF0>" in tokens else {}
        return TokenizerJson.of(
            *parts,
            byte_level=type(backend.decoder).__name__ == "ByteLevel",
            wordpiece=wordpiece,
            clean_up_spaces=clean_up and not wordpiece and type(backend.model).__name__ != "BPE",
            **spells_bytes,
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


def tokens_of(tokenizer: Any, rows: int, model: str | Path) -> list[str]:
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


def _controls(
    tokenizer: Any, tokens: list[str], model: str | Path, codes: Collection[str]
) -> symbols.ControlSymbols:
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
    sentinels = [numbered[number] for number in sorted(numbered) if numbered[number] not in codes]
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
    family: PublicFamily,
    tokenizer: Any,
    generation: Any,
    segmenter: PublicTokenizer,
    codes: Sequence[str],
) -> tuple[list[str], list[str], list[str]]:
    """The symbols before and after a source, as the tokenizer adds them, and the prompt."""
    pieces, eos = segmenter.pieces, segmenter.controls.eos
    framed = [SOURCE if pieces[i] in codes else pieces[i] for i in tokenizer("")["input_ids"]]
    end = framed.index(eos) if eos in framed else len(framed)
    before, after = framed[:end], framed[end:]
    starts = generation.decoder_start_token_id, generation.bos_token_id, tokenizer.pad_token_id
    prompt = [pieces[next(start for start in starts if start is not None)]]
    if SOURCE in after and family.starts_with_code:
        return before, after, [TARGET]
    if SOURCE in framed:
        return before, after, [*prompt, TARGET]
    if generation.forced_bos_token_id is not None:
        prompt.append(pieces[generation.forced_bos_token_id])
    if codes:  # as it is typed before a text, where SentencePiece may start with a space
        typed = tokenizer(codes[0], add_special_tokens=False)["input_ids"]
        before += [WORD_START] * (pieces[typed[0]] == WORD_START and codes[0][0] == "<") + [TARGET]
    return before, after, prompt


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
