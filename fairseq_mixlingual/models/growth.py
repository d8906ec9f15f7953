"""Embedding rows for the symbols that a vocabulary gains: a language's pieces, or new controls."""

import torch
from torch import Tensor

from fairseq_mixlingual.vocabulary.segmenters import WORD_START
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

# The weights that have an entry for each symbol, and the dimension that it runs along.
BY_SYMBOL = {
    "embed_tokens.weight": 0,
    "output_bias": 0,
    "shared.weight": 0,
    "lm_head.weight": 0,
    "final_logits_bias": 1,
}
UNSEEN_BIAS = -10.0  # of the tags that a UniLM gains, which no one predicts
SPREAD = 0.25  # of new control rows around their mean, so that they differ even if frozen


def symbol_dimension(name: str) -> int | None:
    return next((dim for ending, dim in BY_SYMBOL.items() if name.endswith(ending)), None)


def grow_embedding(weights: dict[str, Tensor], vocabulary: Vocabulary) -> None:
    """Bring the weights of an ancestor up to `vocabulary`, in place. Old rows do not change.

    A new piece starts as the mean of the first language's pieces that spell it. A new language
    code starts near the mean of the other codes, and any other control near that of all rows.
    """
    grown: dict[int, Tensor] = {}  # by address, so that tied weights stay one
    for name, weight in list(weights.items()):
        if (dim := symbol_dimension(name)) is not None and weight.size(dim) < len(vocabulary):
            if weight.data_ptr() not in grown:
                old = weight.movedim(dim, 0)
                grown[weight.data_ptr()] = torch.cat([old, _new_rows(old, vocabulary)]).movedim(
                    0, dim
                )
            weights[name] = grown[weight.data_ptr()]


def _new_rows(old: Tensor, vocabulary: Vocabulary) -> Tensor:
    new = range(len(old), len(vocabulary))
    if not vocabulary.public_tokenizer:
        return torch.stack([old[_spelling(vocabulary, index)].mean(0) for index in new])
    if not (own := vocabulary.conventions):  # a UniLM adds a tag to its inputs, so 0 is neutral
        return old.new_full((len(new), *old.shape[1:]), UNSEEN_BIAS if old.dim() == 1 else 0)
    rows = []
    codes = [vocabulary.index(own.code(lang)) for lang in own.codes]
    controls = {vocabulary.controls.mask, *vocabulary.controls.sentinels}
    of_all = torch.std_mean(old.float(), 0)
    of_codes = torch.std_mean(old[codes].float(), 0) if len(codes) > 1 else of_all
    for index in new:
        spread, mean = of_all if vocabulary.symbols[index] in controls else of_codes
        noise = torch.randn(mean.shape, generator=torch.Generator().manual_seed(index))
        rows.append(mean + SPREAD * spread * noise)
    return torch.stack(rows).to(old.dtype)


def _spelling(vocabulary: Vocabulary, index: int) -> list[int]:
    text = vocabulary.symbols[index].replace(WORD_START, " ")
    pieces = vocabulary.encode(text, vocabulary.languages[0]).tolist()
    if len(pieces) > 1 and vocabulary.symbols[pieces[0]] == WORD_START:
        return pieces[1:]
    return pieces or [vocabulary.unk]
