"""A public model's tokenizer as a vocabulary, with the conventions of its family."""

import json
import re
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.checkpoints import hub, public_files
from fairseq_mixlingual.checkpoints.export_folder import read_transformers_record
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.text.languages import base_language, is_one_language
from fairseq_mixlingual.vocabulary import symbols
from fairseq_mixlingual.vocabulary.bert_vocabulary import RESERVED
from fairseq_mixlingual.vocabulary.conventions import SOURCE, TARGET, Conventions
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.public_tokenizers import (
    MappedSentencePieces,
    PublicTokenizer,
    TokenizerJson,
)
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


class ModelType(NamedTuple):
    """What transformers' `model_type` implies."""

    objective: str  # the one that needs no instruction
    routes: Sequence[Route]  # those that its published weights were trained on
    code_formats: Sequence[str] = ()  # the ways in which its tokenizers spell a language


_T5_ROUTES = [Route("ms", "en", "en"), *(Route("mt", "en", lang) for lang in ("de", "fr", "ro"))]
_BART = ModelType("ms", [Route("ms", "en", "en")])
MODEL_TYPES = {
    "t5": ModelType("mlm", _T5_ROUTES),
    "mt5": ModelType("mlm", [Route("mlm", ANY, ANY)]),
    "bart": _BART,
    "mbart": ModelType("mt", [Route("mt", ANY, ANY)], ["{}"]),
    "m2m_100": ModelType("mt", [Route("mt", ANY, ANY)], ["__{}__", "{}"]),  # NLLB too
    "marian": ModelType("mt", [], [">>{}<<"]),
}
_CODE = r"([a-z]{2,3}(?:_[A-Za-z]{2,4})*)"
_SENTINEL = re.compile(r"▁?<extra_id_(\d+)>")
_WHERE_IT_WAS = ("is_local", "local_files_only", "name_or_path", "tokenizer_file")


def model_type_of(model: str | Path) -> ModelType:
    found = hub.read_json(hub.require_file(model, "config.json")).get("model_type")
    if not isinstance(found, str) or found not in MODEL_TYPES:
        raise InputError(
            f"{model} is a {found} model; name a T5, Flan-T5, mT5, BART, mBART-50, M2M-100, NLLB "
            "or Marian, or start a UniLM from an encoder with `--bert`"
        )
    return MODEL_TYPES[found]


def read_public_vocabulary(model: str | Path) -> tuple[Vocabulary, list[Route]]:
    """The vocabulary of an encoder-decoder, and the routes that it is known to do."""
    if (record := read_transformers_record(model)) and not record["conventions"]:
        raise InputError(
            f"{model} is for transformers; here, name the checkpoint that it came from"
        )
    kind = model_type_of(model)
    tokenizer, rows = public_files.load_tokenizer(model), public_files.load_config(model).vocab_size
    tokens = _tokens(tokenizer, rows, model)
    code_format, codes = _language_codes(tokenizer, tokens, kind)
    sources = targets = []
    if hasattr(tokenizer, "spm_source"):  # Marian's says what it translates
        sources = _declared(tokenizer.source_lang)
        targets = [] if codes else _declared(tokenizer.target_lang)
        pairs = ((source, target) for source in sources or [ANY] for target in targets or [ANY])
        kind = kind._replace(routes=[Route("mt", *pair) for pair in pairs])
    elif kind.code_formats and not codes:  # such as BARThez: mBART's layers, for one language
        kind = _BART._replace(routes=[Route("ms", ANY, ANY)])

    languages = dict.fromkeys(lang for route in kind.routes for lang in route[1:] if lang != ANY)
    written = _only_written(sources, targets, codes)
    if record:  # it is split as it was in training
        written = _only_written(*map(record["conventions"].get, ("sources", "targets", "codes")))
    code_symbols = [code_format.format(code) for code in codes]
    segmenter = _segmenter(model, tokenizer, rows, list(languages), code_symbols, written)
    generation = public_files.load_generation_config(model)
    if generation.eos_token_id not in (None, tokenizer.eos_token_id, [tokenizer.eos_token_id]):
        raise InputError(
            f"{model} ends its output with id {generation.eos_token_id}, but its tokenizer with "
            f"{tokenizer.eos_token_id}; save the model with its own tokenizer"
        )
    conventions = Conventions(
        *_templates(tokenizer, generation, segmenter.pieces, code_symbols),
        codes,
        code_format,
        kind.objective,
        sources,
        targets,
        # Byte-level BPE would join a space to the next word, and so change the text's own ids.
        joint="\n" if segmenter.stored["settings"].get("byte_level") else " ",
    )
    if record:  # one of our exports, whose tokenizer no longer tells what it was trained with
        conventions = Conventions(**record["conventions"])
        trained = (lang for _, *langs in record["routes"] for lang in langs if lang != ANY)
        segmenter = replace(segmenter, languages=tuple(dict.fromkeys([*languages, *trained])))
    return Vocabulary([segmenter], conventions), list(kind.routes)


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
    if hasattr(tokenizer, "spm_source") and not tokenizer.separate_vocabs:
        models = {"source": "source.spm", "target": "target.spm"}
    elif hasattr(tokenizer, "lang_token_to_id"):
        models = {"source": "sentencepiece.bpe.model"}
    else:
        raise InputError(
            f"{model} has a kind of {type(tokenizer).__name__} that is not supported; name a "
            "model with a tokenizer.json, an M2M-100, or a Marian with one vocabulary"
        )
    return MappedSentencePieces.of(
        *parts, models=models, target_languages=list(target_languages), clean_up_spaces=clean_up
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


def _controls(tokenizer: Any, tokens: list[str], model: str | Path) -> symbols.Controls:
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
    return symbols.Controls(bos, pad, eos, unk, mask, sentinels or symbols.SENTINELS)


def _language_codes(tokenizer: Any, tokens: list[str], kind: ModelType) -> tuple[str, list[str]]:
    """How a language's symbol is spelt, and the languages that have one."""
    special = set(tokenizer.all_special_tokens) | set(getattr(tokenizer, "lang_code_to_id", ()))
    for form in kind.code_formats:
        pattern = re.compile(form.format(_CODE))
        marked = (token for token in tokens if form != "{}" or token in special)
        if codes := [found[1] for found in map(pattern.fullmatch, marked) if found]:
            return form, codes
    return "{}", []


def _declared(languages: str | None) -> list[str]:
    """Marian's "de", "zho" or "fr+it". A group of languages, such as ROMANCE, tells nothing."""
    listed = (languages or "").split("+")
    if not all(re.fullmatch(_CODE, each) and is_one_language(each) for each in listed):
        return []
    return [base_language(each) if len(each) == 3 else each for each in listed]


def _only_written(sources: list[str], targets: list[str], codes: list[str]) -> list[str]:
    """The languages that Marian splits with target.spm. If both sides are groups, none is known."""
    written = (targets or codes) if sources else targets
    return [lang for lang in written if lang not in sources]


def _templates(
    tokenizer: Any, generation: Any, pieces: list[str], codes: Collection[str]
) -> tuple[list[str], list[str], list[str]]:
    """The symbols before and after a source, as the tokenizer adds them, and the prompt."""
    framed = [SOURCE if pieces[i] in codes else pieces[i] for i in tokenizer("")["input_ids"]]
    end = framed.index(tokenizer.eos_token) if tokenizer.eos_token in framed else len(framed)
    before, after = framed[:end], framed[end:]
    starts = generation.decoder_start_token_id, generation.bos_token_id, tokenizer.pad_token_id
    prompt = [pieces[next(start for start in starts if start is not None)]]
    if SOURCE in after and "MBart" in type(tokenizer).__name__:  # the first mBART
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
