"""Which articles a model has been trained on, so that it is never tested on them."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.preparation.keys import Keys, keys_of
from fairseq_mixlingual.preparation.leakage import union
from fairseq_mixlingual.preparation.source import Source
from fairseq_mixlingual.training.corpora import FIELDS

logger = logging.getLogger(__name__)

KEY = "trained_articles"  # in a checkpoint, beside its weights


def trained_articles(checkpoint: Checkpoint | None) -> Keys:
    """Their keys. A checkpoint that does not list them may lie in a run that has their text."""
    if not checkpoint or not checkpoint.task.command:
        return union([])
    if isinstance(stored := checkpoint.state.get(KEY), Tensor):
        return stored.numpy().astype(np.uint64)
    for folder in checkpoint.path.absolute().parents[:2]:
        if (folder / "run.json").is_file() and (folder / "data/train.jsonl").is_file():
            return articles_of([Source(((Path(folder, "data/train.jsonl"),),), FIELDS)])
    logger.warning(
        f"warning: {checkpoint.path} does not list its training articles; if it has seen these "
        "pairs, give --valid and --test pairs that it has not"
    )
    return union([])


def articles_of(sources: Iterable[Source]) -> Keys:
    batches = (rows for source in sources for _, rows in source.batches())
    return union(keys_of([row[:1] for row in rows]) for rows in batches)


def to_store(keys: Keys) -> Tensor:
    return torch.from_numpy(keys.astype(np.int64))
