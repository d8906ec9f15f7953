"""Embedding rows for the symbols that a vocabulary gains: a language's pieces, or new controls."""

from collections.abc import Callable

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
    "lm_head.out_proj.weight": 0,
    "word_embeddings.weight": 0,
    "predictions.decoder.weight": 0,
    "predictions.decoder.bias": 0,
    "predictions.bias": 0,
    "final_logits_bias": 1,
}
UNSEEN_BIAS = -10.0  # of the tags that a UniLM gains, which no one predicts
SPREAD = 0.25  # of new control rows around their mean, so that they differ even if frozen


def map_symbol_rows(
    weights: dict[str, Tensor], change: Callable[[str, Tensor], Tensor]
) -> dict[str, Tensor]:
    """The weights of `BY_SYMBOL` after `change`, which gets a name and a row for each symbol."""
    changed: dict[str, Tensor] = {}
    by_address: dict[int, Tensor] = {}  # so that tied weights stay one
    for name, weight in weights.items():
        dim = next((dim for ending, dim in BY_SYMBOL.items() if name.endswith(ending)), None)
        if dim is not None:
            if weight.data_ptr() not in by_address:
                by_address[weight.data_ptr()] = change(name, weight.movedim(dim, 0)).movedim(0, dim)
            changed[name] = by_address[weight.data_ptr()]
    return changed


def grow_embedding(weights: dict[str, Tensor], vocabulary: Vocabulary) -> None:
    """Bring the weights of an ancestor up to `vocabulary`, in place. Old rows do not change.

    A new piece starts as the mean of older ones: those that spell it, or, for a public tokenizer,
    those that it is like. A new language code starts near the mean of the other codes, and any
    other control near that of all rows.
    """

    def grow(name: str, old: Tensor) -> Tensor:
        if len(old) >= len(vocabulary):
            return old
        grown = torch.cat([old, _new_rows(old, vocabulary)])
        start_added_pieces(grown, len(old), vocabulary)
        return grown

    weights.update(map_symbol_rows(weights, grow))


def start_added_pieces(rows: Tensor, first: int, vocabulary: Vocabulary) -> None:
    """Set the embeddings or the biases of the added pieces from the id `first` on."""
    for piece, (_, like) in vocabulary.added_pieces.items():
        if (index := vocabulary.index(piece)) >= first:
            parts = rows[[vocabulary.index(other) for other in like]].float().reshape(len(like), -1)
            shares = parts.new_tensor([*like.values()]) / sum(like.values())
            mean = shares @ parts
            if (
                len(mean) > 1
            ):  # a mean is shorter than its parts, so it is stretched to their length
                mean = torch.nn.functional.normalize(mean, dim=0) * (shares @ parts.norm(dim=1))
            rows[index] = mean.reshape(rows.shape[1:])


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
