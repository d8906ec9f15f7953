"""A public model as a checkpoint, which then needs neither the hub nor its folder."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.export_folder import read_transformers_record
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.importing import adapters, hub, public_files
from fairseq_mixlingual.importing.public_vocabulary import (
    end_ids,
    known_entry,
    public_family_of,
    read_public_vocabulary,
)
from fairseq_mixlingual.models.positions import position_rows
from fairseq_mixlingual.models.shape import PRETRAINED_ARCH
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

# fairseq-validate passes on only those flags that a checkpoint has a value for.
VALIDATE_FLAGS = ("data", "objectives", "source_lang", "target_lang", "corpora")
RENAMED_SETTINGS = {  # transformers' names, and ours
    "num_beams": "beam",
    "length_penalty": "lenpen",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "repetition_penalty": "repetition_penalty",
    "early_stopping": "early_stopping",
    "renormalize_logits": "renormalize",
}
UNSUPPORTED_SETTINGS = {  # with the value that does nothing
    **dict.fromkeys(("do_sample", "encoder_no_repeat_ngram_size", "diversity_penalty"), 0),
    **dict.fromkeys(("encoder_repetition_penalty", "guidance_scale"), 1),
    **dict.fromkeys(("begin_suppress_tokens", "exponential_decay_length_penalty"), None),
    **dict.fromkeys(("force_words_ids", "sequence_bias"), None),
}


def import_public(model: str | Path) -> Checkpoint:
    """`model` is a folder or a Hugging Face name."""
    vocabulary, routes = read_public_vocabulary(model)
    base, family, entry = adapters.base_of(model), public_family_of(model), known_entry(model)
    network = public_files.load_seq2seq(base)
    if base != model:
        network = adapters.merged(network, model)
    if entry:
        network.generation_config.update(**entry.search)
    config = json.loads(network.config.to_json_string(use_diff=False))
    for part in (config, config.get("encoder") or {}, config.get("decoder") or {}):
        part.pop("_name_or_path", None)
    weights = network.state_dict()
    positions = family.published_positions(vocabulary, position_rows(config, "encoder"))
    rows = position_rows(config, "decoder")
    task = TaskState(
        vocabulary,
        routes,
        (entry and entry.max_source_positions) or positions,
        shortlists={},
        search=_search(network.generation_config, vocabulary, rows, model),
        network={"config": config, "ties": _ties(weights)},
        origin=hub.read_origin(model),
    )
    if record := read_transformers_record(base):  # one of our exports
        task = replace(
            task, routes=[Route(*each) for each in record["routes"]], origin=record["origin"]
        )
    weights = {f"network.{name}": weight for name, weight in weights.items()}
    checkpoint = Checkpoint(model, untrained_state(PRETRAINED_ARCH, "mixlingual", weights, task))
    family.check_logits(checkpoint)
    return checkpoint


def untrained_state(
    arch: str, task_name: str, weights: dict[str, Tensor], task: TaskState, **sizes: Any
) -> dict[str, Any]:
    """The least that fairseq's commands accept as a checkpoint."""
    cfg = {
        "model": {"_name": arch, **sizes},
        "task": {"_name": task_name, **dict.fromkeys(VALIDATE_FLAGS)},
        "criterion": {"_name": f"{task_name}_loss"},
        "common": {"seed": 1},
        "dataset": {"train_subset": "train", "disable_validation": False},
        "checkpoint": {"best_checkpoint_metric": "loss", "maximize_best_checkpoint_metric": False},
    }
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}}
    return {
        "cfg": cfg,
        "model": weights,
        "optimizer_history": [{**history, "num_updates": 0}],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
        "task_state": task.to_dict(),
    }


def _ties(weights: dict[str, Tensor]) -> dict[str, str]:
    """The configuration does not tell: Flan-T5's says that its two embeddings are one."""
    first: dict[int, str] = {}
    owners = {name: first.setdefault(weight.data_ptr(), name) for name, weight in weights.items()}
    return {name: owner for name, owner in owners.items() if name != owner}


def _search(own: Any, vocabulary: Vocabulary, rows: int, model: str | Path) -> dict[str, Any]:
    """The model's generation settings as `SearchSettings`, where a length counts only text."""
    assert vocabulary.conventions
    found = {ours: getattr(own, theirs) for theirs, ours in RENAMED_SETTINGS.items()}
    search = {name: value for name, value in found.items() if value is not None}
    prompt, ends = len(vocabulary.conventions.prompt), own.forced_eos_token_id is not None
    if ends:
        search["at_max_len"] = "free end"
    if longest := own.max_new_tokens + 1 if own.max_new_tokens else own.max_length:
        search["max_len"] = max(0, min(longest - ends, rows) - prompt)
    if shortest := own.min_new_tokens + 1 if own.min_new_tokens else own.min_length:
        search["min_len"] = max(0, min(shortest - prompt, search.get("max_len", shortest)))

    if others := [vocabulary.symbols[index] for index in end_ids(own) if index != vocabulary.eos]:
        search["other_ends"] = others
    words = [word for word in own.bad_words_ids or () if word != [vocabulary.eos]]
    banned = [*(word[0] for word in words if len(word) == 1), *(own.suppress_tokens or ())]
    if banned:
        search["suppressed"] = [vocabulary.symbols[index] for index in banned]
    ignored = [
        name
        for name, idle in UNSUPPORTED_SETTINGS.items()
        if (getattr(own, name, None) or idle) != idle
    ]
    if ignored := ignored + ["bad_words_ids"] * any(len(word) > 1 for word in words):
        logger.warning(
            f"warning: {model} sets {', '.join(ignored)}, which this search does not apply, so its "
            "output may differ from transformers'"
        )
    return search
