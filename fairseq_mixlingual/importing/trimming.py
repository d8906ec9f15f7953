"""A public model with only the part of its vocabulary that some corpora need."""

from dataclasses import replace

import numpy as np

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.growth import map_symbol_rows
from fairseq_mixlingual.preparation.coverage import check_first_rows
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.plan import Plan, plans_of
from fairseq_mixlingual.preparation.trimming import needed_pieces
from fairseq_mixlingual.vocabulary.public_tokenizers import PublicTokenizer
from fairseq_mixlingual.vocabulary.trimmed_tokenizers import trim_tokenizer
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


def trim(checkpoint: Checkpoint, manifest: Manifest) -> Checkpoint:
    check_first_rows(manifest, checkpoint.task.vocabulary)
    with plans_of(manifest) as plans:
        return trim_to_plans(checkpoint, plans)


def trim_to_plans(checkpoint: Checkpoint, plans: list[Plan]) -> Checkpoint:
    task, old = checkpoint.task, checkpoint.task.vocabulary
    if not isinstance(whole := old.segmenters[0], PublicTokenizer):
        raise InputError(f"{checkpoint.path} is not from `mixlingual import`; leave out --trim-to")
    needed = np.flatnonzero(needed_pieces(plans, old)[: old.sizes[0]])
    tokenizer, rows = trim_tokenizer(whole, needed.tolist())
    rows += range(old.sizes[0], len(old))  # the symbols that it has gained

    state = checkpoint.without_training_state()
    state["model"].update(map_symbol_rows(checkpoint.weights, lambda _, all_rows: all_rows[rows]))
    if network := task.network:
        new_ids, config = {row: new for new, row in enumerate(rows)}, network["config"]
        ids = {
            k: new_ids.get(v)
            for k, v in config.items()
            if k.endswith("_token_id") and type(v) is int
        }
        network = {**network, "config": config | ids}
    vocabulary = Vocabulary([tokenizer, *old.segmenters[1:]], old.conventions)
    state["task_state"] = replace(
        task, vocabulary=vocabulary, shortlists={}, network=network
    ).to_dict()
    return Checkpoint(checkpoint.path, state)
