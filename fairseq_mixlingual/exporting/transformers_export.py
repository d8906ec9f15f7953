"""A folder that plain transformers loads, set up so that `generate` writes what we write."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fairseq_mixlingual.checkpoints.export_folder import new_folder, write_transformers_record
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.exporting.model_card import model_card
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.files.stored import read_json
from fairseq_mixlingual.importing.public_files import quietly
from fairseq_mixlingual.importing.public_import import RENAMED_SETTINGS
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.models.positions import position_rows
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.objectives.routes import ANY, main_route
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.conventions import TARGET
from fairseq_mixlingual.vocabulary.framing import Route, framing_of


def export_to_transformers(network: Network, task: TaskState, folder: Path) -> None:
    family, route = family_of(network.model_type), main_route(task.routes)
    if route and ANY in route:  # an untrained translator: its user names the languages
        route = None
    search, model = family.transformers_search(task), family.transformers_network(network, task)
    model.generation_config = _generation_config(model, task, route, search)
    with new_folder(folder) as partial, quietly():
        model.save_pretrained(partial)
        tokenizer = family.transformers_tokenizer(task, route, partial)
        tokenizer.model_max_length = task.max_source_positions
        tokenizer.save_pretrained(partial)
        _make_readable_by_transformers_4(partial, model)
        (partial / "README.md").write_text(model_card(task, route, folder.resolve().name), "utf-8")
        write_transformers_record(partial, task)


def _make_readable_by_transformers_4(folder: Path, model: Any) -> None:
    """Release 5 calls any T5's output layer tied, and lists special tokens under a new name."""
    config = read_json(folder / "config.json")
    output = model.get_output_embeddings().weight
    weights = model.named_parameters(remove_duplicate=False)
    is_tied = sum(weight is output for _, weight in weights) > 1
    if not is_tied and config.get("scale_decoder_outputs") is not True:
        config["tie_word_embeddings"] = False
    tokenizer = read_json(folder / "tokenizer_config.json")
    if isinstance(tokenizer.get("extra_special_tokens"), list):
        tokenizer["additional_special_tokens"] = tokenizer.pop("extra_special_tokens")
    for name, contents in (("config.json", config), ("tokenizer_config.json", tokenizer)):
        (folder / name).write_text(json.dumps(contents, indent=2, sort_keys=True), "utf-8")


def _generation_config(
    network: Any, task: TaskState, route: Route | None, search: SearchSettings
) -> Any:
    """transformers' lengths count the prompt, and a forced end."""
    vocabulary, own = task.vocabulary, task.vocabulary.conventions
    ids: Sequence[int | None]
    if route:
        ids = framing_of(vocabulary)(route).prompt
    else:
        assert own
        ids = [None if name == TARGET else vocabulary.index(name) for name in own.prompt]
    start, *forced = ids
    ends, prompt = search.conventions.at_max_len != "cut", 1 + len(forced)
    rows = position_rows(network.config.to_dict(), "decoder")
    values = asdict(search) | asdict(search.conventions)
    settings = {theirs: values[ours] for theirs, ours in RENAMED_SETTINGS.items()}
    if search.beam == 1:  # it refuses to save what only a beam search reads
        del settings["length_penalty"], settings["early_stopping"]
    suppressed = [
        vocabulary.index(name) for name in search.conventions.suppressed if name in vocabulary
    ]
    other_ends = list(map(vocabulary.index, search.conventions.other_ends))
    return import_transformers().GenerationConfig(
        **settings,
        min_length=search.min_len and search.min_len + prompt,
        max_length=min(search.max_len + prompt, rows) + ends,
        suppress_tokens=suppressed or None,
        decoder_start_token_id=start,
        forced_bos_token_id=forced[0] if forced else None,
        forced_eos_token_id=vocabulary.eos if ends else None,
        bos_token_id=vocabulary.bos,
        pad_token_id=vocabulary.pad,
        eos_token_id=[vocabulary.eos, *other_ends] if other_ends else vocabulary.eos,
    )
