"""A folder that plain transformers loads, set up so that `generate` writes what we write."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from fairseq_mixlingual.checkpoints import transformers_twins
from fairseq_mixlingual.checkpoints.export_folder import new_folder, write_transformers_record
from fairseq_mixlingual.checkpoints.model_card import model_card
from fairseq_mixlingual.checkpoints.public_files import load_tokenizer, quietly
from fairseq_mixlingual.checkpoints.public_import import RENAMED_SETTINGS
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.pretrained import Pretrained
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.objectives.routes import ANY, main_route
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.vocabulary.conventions import SOURCE, TARGET
from fairseq_mixlingual.vocabulary.framing import Route, framing_of
from fairseq_mixlingual.vocabulary.public_tokenizers import PublicTokenizer

Settings = dict[str, Any]  # the fields of the model's `SearchSettings`


def export_pretrained(model: Pretrained, task: TaskState, folder: Path, search: Settings) -> None:
    _save(model.network, task, folder, search)


def export_transformer(model: Transformer, task: TaskState, folder: Path, search: Settings) -> None:
    if not (route := main_route(task.routes)):
        raise InputError("this model was not trained to summarize or translate; fine-tune it first")
    vocabulary, network = task.vocabulary, transformers_twins.network(model, task)
    written = vocabulary.is_writable & (
        np.arange(len(vocabulary)) < vocabulary.output_size(route.target)
    )
    written[[vocabulary.eos, framing_of(vocabulary)(route).prompt[-1]]] = True
    suppressed = [vocabulary.symbols[index] for index in np.flatnonzero(~written)]
    _save(network, task, folder, search | {"suppressed": suppressed})


def _save(network: Any, task: TaskState, folder: Path, search: Settings) -> None:
    route = main_route(task.routes)
    if route and ANY in route:  # an untrained translator: its user names the languages
        route = None
    network.generation_config = _generation_config(network, task, route, search)
    with new_folder(folder) as partial, quietly():
        network.save_pretrained(partial)
        tokenizer = _tokenizer(task, route, partial)
        tokenizer.model_max_length = task.max_source_positions
        tokenizer.save_pretrained(partial)
        (partial / "README.md").write_text(model_card(task, route, folder.resolve().name), "utf-8")
        write_transformers_record(partial, task)


def _tokenizer(task: TaskState, route: Route | None, folder: Path) -> Any:
    vocabulary, own = task.vocabulary, task.vocabulary.conventions
    if not (own and vocabulary.public_tokenizer):
        assert route
        return transformers_twins.tokenizer(vocabulary, route.source)
    for name, data in vocabulary.public_tokenizer.files.items():
        (folder / name).write_bytes(data)
    tokenizer = load_tokenizer(folder)
    if len(vocabulary) > vocabulary.sizes[0]:  # rows without a token come before the added ones
        own_tokens = cast(PublicTokenizer, vocabulary.segmenters[0]).stored["tokens"]
        first = 1 + max(row for row, token in enumerate(own_tokens) if token)
        added = [each for each in vocabulary.symbols[first:] if each not in vocabulary.added_pieces]
        tokenizer.add_special_tokens(
            {"extra_special_tokens": added}, replace_extra_special_tokens=False
        )
    if route and SOURCE in own.before + own.after:
        code = match_language(route.source, own.codes)
        if not code and hasattr(tokenizer, "lang_token_to_id"):
            raise InputError("M2M-100's tokenizer takes no new source language; use the checkpoint")
        tokenizer.src_lang = code or route.source
    return tokenizer


def _generation_config(network: Any, task: TaskState, route: Route | None, search: Settings) -> Any:
    """transformers' lengths count the prompt, and a forced end."""
    vocabulary, own = task.vocabulary, task.vocabulary.conventions
    ids: Sequence[int | None]
    if route:
        ids = framing_of(vocabulary)(route).prompt
    else:
        assert own
        ids = [None if name == TARGET else vocabulary.index(name) for name in own.prompt]
    start, *forced = ids
    ends, prompt = search["at_max_len"] != "cut", 1 + len(forced)
    rows = getattr(network.config, "max_position_embeddings", 2**31)
    settings = {theirs: search[ours] for theirs, ours in RENAMED_SETTINGS.items()}
    if search["beam"] == 1:  # it refuses to save what only a beam search reads
        del settings["length_penalty"], settings["early_stopping"]
    suppressed = [vocabulary.index(name) for name in search["suppressed"] if name in vocabulary]
    return import_transformers().GenerationConfig(
        **settings,
        min_length=search["min_len"] and search["min_len"] + prompt,
        max_length=min(search["max_len"] + prompt, rows) + ends,
        suppress_tokens=suppressed or None,
        decoder_start_token_id=start,
        forced_bos_token_id=forced[0] if forced else None,
        forced_eos_token_id=vocabulary.eos if ends else None,
        bos_token_id=vocabulary.bos,
        pad_token_id=vocabulary.pad,
        eos_token_id=vocabulary.eos,
    )
