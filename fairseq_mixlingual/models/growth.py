"""Embedding rows for the pieces that a later language brings."""

import torch
from torch import Tensor

from fairseq_mixlingual.store.segmenters import WORD_START
from fairseq_mixlingual.store.vocabulary import Vocabulary

EMBEDDINGS = ("encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def grow_embedding(weights: dict[str, Tensor], vocabulary: Vocabulary) -> None:
    """Bring the weights of an ancestor up to `vocabulary`, in place. Old rows do not change.

    A new piece starts as the mean of the first language's pieces that spell it.
    """
    old = weights[EMBEDDINGS[0]]
    rows = [old]
    for index in range(len(old), len(vocabulary)):
        text = vocabulary.symbols[index].replace(WORD_START, " ")
        pieces = vocabulary.encode(text, vocabulary.languages[0])
        if len(pieces) > 1 and vocabulary.symbols[pieces[0]] == WORD_START:
            pieces = pieces[1:]
        rows.append(old[torch.from_numpy(pieces)].mean(0, keepdim=True))
    if len(rows) > 1:
        weights.update(dict.fromkeys(EMBEDDINGS, torch.cat(rows)))
