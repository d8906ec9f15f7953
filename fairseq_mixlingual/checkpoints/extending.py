"""A public model with pieces for a new script. Each starts as the mean of its translations."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.growth import UNSEEN_BIAS, map_symbol_rows
from fairseq_mixlingual.preparation.alignment import align
from fairseq_mixlingual.preparation.coverage import check_first_rows
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.new_pieces import learn_pieces, unspelt_pairs
from fairseq_mixlingual.vocabulary.extended_tokenizers import extend_tokenizer, extensible_rows
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

MAX_CELLS = 50_000_000  # a source piece with a target piece; aligning them takes about 2 GB
SHARPNESS = 2  # the power of its count by which a translation is weighed


def extend(checkpoint: Checkpoint, manifest: Manifest) -> Checkpoint:
    """A model that can spell all of the manifest's text stays as it is."""
    old = checkpoint.task.vocabulary
    if pairs := unspelt_pairs(manifest, old):
        checkpoint = _with_pieces_for(pairs, checkpoint)
    cure = "list more `parallel` training sentences between it and a language that the model knows"
    check_first_rows(manifest, checkpoint.task.vocabulary, cure)
    return checkpoint


def _with_pieces_for(pairs: list[tuple[str, str]], checkpoint: Checkpoint) -> Checkpoint:
    task, old = checkpoint.task, checkpoint.task.vocabulary
    tokenizer = old.public_tokenizer
    if not (tokenizer and len(old) == old.sizes[0] and (rows := extensible_rows(tokenizer))):
        raise InputError(
            f"{checkpoint.path} takes no new pieces; name a public model with a unigram "
            "tokenizer, such as google-t5/t5-small, as it was before any training here"
        )
    tokenizer = extend_tokenizer(tokenizer, learn_pieces([text for text, _ in pairs], old))
    vocabulary = Vocabulary([tokenizer, *old.segmenters[1:]], old.conventions)
    mixes = _translations(pairs, vocabulary, rows)

    def add_rows(name: str, weight: Tensor) -> Tensor:
        own = weight[:rows]
        new = _biases(own, len(mixes)) if name.endswith("bias") else _embeddings(own, mixes)
        return torch.cat([own, new])

    state = checkpoint.without_training_state()
    state["model"].update(map_symbol_rows(checkpoint.weights, add_rows))
    state["task_state"] = replace(task, vocabulary=vocabulary, shortlists={}).to_dict()
    return Checkpoint(checkpoint.path, state)


def _translations(pairs: list[tuple[str, str]], vocabulary: Vocabulary, rows: int) -> Tensor:
    """Sparse (new pieces, `rows`): each one's weights on the old pieces, which add up to 1."""
    assert vocabulary.public_tokenizer
    sources, targets = map(vocabulary.public_tokenizer.encode, zip(*pairs, strict=True))
    encoded = [(np.array(a, int), np.array(b, int)) for a, b in zip(sources, targets, strict=True)]
    cells = np.cumsum([(len(source) + 1) * len(target) for source, target in encoded])
    links = align(encoded[: np.searchsorted(cells, MAX_CELLS, "right")], len(vocabulary))

    kept = (links.sources >= rows) & (links.targets < rows) & vocabulary.is_text[links.targets]
    count = len(vocabulary) - rows
    # A piece that no pair shows is left with the weight of 1e-6 on <unk>.
    new = np.r_[links.sources[kept] - rows, np.arange(count)]
    old = np.r_[links.targets[kept], np.full(count, vocabulary.unk)]
    weights = np.r_[links.counts[kept] ** SHARPNESS, np.full(count, 1e-6)]
    weights /= np.bincount(new, weights)[new]
    places, size = torch.from_numpy(np.stack([new, old])), (count, rows)
    return torch.sparse_coo_tensor(places, weights, size, dtype=torch.float, check_invariants=True)


def _embeddings(old: Tensor, mixes: Tensor) -> Tensor:
    """A mean is shorter than its parts, so each is stretched to their mean length."""
    means, lengths = mixes @ old.float(), mixes @ old.float().norm(dim=1, keepdim=True)
    return (torch.nn.functional.normalize(means) * lengths).to(old.dtype)


def _biases(old: Tensor, count: int) -> Tensor:
    return old.new_full((count, *old.shape[1:]), UNSEEN_BIAS)
