"""Embedding rows for the pieces that a later language brings."""

import torch
from torch import Tensor

from fairseq_mixlingual.vocabulary.segmenters import WORD_START
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

BY_SYMBOL = ("embed_tokens.weight", "output_bias")  # the weights that have a row for each


def grow_embedding(weights: dict[str, Tensor], vocabulary: Vocabulary) -> None:
    """Bring the weights of an ancestor up to `vocabulary`, in place. Old rows do not change.

    A new piece starts as the mean of the first language's pieces that spell it.
    """
    for name, old in weights.items():
        if name.endswith(BY_SYMBOL) and len(old) < len(vocabulary):
            new = [old[_spelling(vocabulary, i)].mean(0) for i in range(len(old), len(vocabulary))]
            weights[name] = torch.cat([old, torch.stack(new)])


def _spelling(vocabulary: Vocabulary, index: int) -> list[int]:
    text = vocabulary.symbols[index].replace(WORD_START, " ")
    pieces = vocabulary.encode(text, vocabulary.languages[0]).tolist()
    if len(pieces) > 1 and vocabulary.symbols[pieces[0]] == WORD_START:
        return pieces[1:]
    return pieces or [vocabulary.unk]
