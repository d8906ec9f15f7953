"""Beam search, with the scoring and the stopping rule of fairseq's, for any model.

Shapes: B sentences that are not finished yet, K beams, T steps so far, V symbols.
"""

import math
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.settings import SearchSettings

BLOCK = 64  # columns; see `top_columns`


class Decoder(Protocol):
    """A model in the middle of decoding. It starts with one beam a sentence."""

    def logits(self) -> Tensor:
        """(B, K, V) for each beam's next token."""

    def keep(self, sentences: Tensor) -> None:
        """Forget all sentences but these."""

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        """Make beam k of each sentence its beam `parents[:, k]` followed by `tokens[:, k]`."""


class Symbols(NamedTuple):
    """The columns of a decoder's logits."""

    end: int
    ids: Tensor  # (V,): what each stands for in the vocabulary
    banned: Tensor  # those that are never output
    spaces: Tensor  # those that print nothing by themselves


class Hypothesis(NamedTuple):
    tokens: list[int]  # the last is the end symbol
    log_probs: list[float]  # of each token
    score: float


def beam_search(
    decoder: Decoder, max_lens: Tensor, symbols: Symbols, settings: SearchSettings
) -> list[list[Hypothesis]]:
    """Each sentence's hypotheses, best first."""
    beam = settings.beam
    finished: list[list[Hypothesis]] = [[] for _ in max_lens]
    sentences, limits = list(range(len(max_lens))), max_lens.tolist()
    tokens = max_lens.new_empty((len(sentences), 1, 0))  # (B, K, T)
    log_probs = tokens.float()  # (B, K, T)
    totals = log_probs.sum(2)  # (B, K)

    for step in range(max(limits) + 1):
        logits = decoder.logits()
        if settings.temperature != 1:
            logits = logits / settings.temperature
        options = logits.log_softmax(2, dtype=torch.float32)
        at_limit = [row for row, sentence in enumerate(sentences) if limits[sentence] == step]
        _apply_rules(options, tokens, at_limit, symbols, settings)

        # Each beam has one way to end, so of twice the beam's candidates enough go on.
        values, picks = top_columns(options, min(beam + 1, options.size(2)))
        candidates = (totals[:, :, None] + values).flatten(1)
        totals, best = candidates.topk(min(2 * beam, candidates.size(1)))
        parents = best // values.size(2)
        picks, values = picks.flatten(1).gather(1, best), values.flatten(1).gather(1, best)
        tokens, log_probs = _append(tokens, parents, picks), _append(log_probs, parents, values)

        ends = picks == symbols.end
        done = (ends & totals.isfinite())[:, :beam].nonzero(as_tuple=True)
        ended = (
            each.tolist()
            for each in (done[0], symbols.ids[tokens[done]], log_probs[done], totals[done])
        )
        for row, text, scores, total in zip(*ended, strict=True):
            if len(found := finished[sentences[row]]) < beam:
                found.append(Hypothesis(text, scores, total / settings.penalty(step + 1)))

        rows = [r for r, s in enumerate(sentences) if len(finished[s]) < beam and step < limits[s]]
        if not rows:
            break
        totals, going = totals.masked_fill(ends, -math.inf).topk(min(beam, totals.size(1)))
        kept = going.new_tensor(rows)
        if len(rows) < len(sentences):
            sentences, totals, going = [sentences[row] for row in rows], totals[kept], going[kept]
            decoder.keep(kept)
        chosen = kept[:, None], going
        tokens, log_probs = tokens[chosen], log_probs[chosen]
        decoder.extend(parents[chosen], symbols.ids[picks[chosen]])

    if not all(finished):
        raise InputError(
            "the model's scores are not numbers; use a checkpoint that has not diverged"
        )
    return [sorted(found, key=lambda each: -each.score) for found in finished]


def _apply_rules(
    options: Tensor,
    tokens: Tensor,
    at_limit: list[int],
    symbols: Symbols,
    settings: SearchSettings,
) -> None:
    """Rule out, in place, what may not come next. Rows `at_limit` can only end."""
    eos = symbols.end
    ending = options[at_limit, :, eos] if at_limit else None
    options.index_fill_(2, symbols.banned, -math.inf)
    if tokens.size(2) < settings.min_len:
        options[:, :, eos] = -math.inf
    elif settings.min_len:  # spaces alone would print as an empty line
        blank = (tokens[..., None] == symbols.spaces).any(3).all(2)
        options[:, :, eos].masked_fill_(blank, -math.inf)
    if settings.no_repeat_ngram_size:
        block_repeats(options, tokens, settings.no_repeat_ngram_size)
    if ending is not None:
        options[at_limit] = -math.inf
        options[at_limit, :, eos] = ending


def block_repeats(options: Tensor, tokens: Tensor, n: int) -> None:
    """Rule out each token that would complete an n-gram which its beam already has."""
    length = tokens.size(2)
    if length >= n:
        ngrams = tokens.unfold(2, n, 1)  # (B, K, T - n + 1, n)
        repeats = (ngrams[..., :-1] == tokens[:, :, None, length - n + 1 :]).all(3)
        options.scatter_add_(2, ngrams[..., -1], torch.where(repeats, -math.inf, 0.0))


def top_columns(options: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`options.topk(k)`. That is slow on a CPU, so this searches the k highest blocks."""
    blocks = options.size(2) // BLOCK
    if not options.is_cpu or blocks < 4 * k:
        return options.topk(k)
    peaks = options[:, :, : blocks * BLOCK].unflatten(2, (blocks, BLOCK)).amax(3)
    inside = peaks.topk(k).indices[..., None] * BLOCK + torch.arange(BLOCK)
    rest = torch.arange(blocks * BLOCK, options.size(2)).expand(*options.shape[:2], -1)
    columns = torch.cat([inside.flatten(2), rest], 2)
    values, places = options.gather(2, columns).topk(k)
    return values, columns.gather(2, places)


def _append(history: Tensor, parents: Tensor, last: Tensor) -> Tensor:
    rows = torch.arange(len(history), device=history.device)[:, None]
    return torch.cat([history[rows, parents], last[:, :, None]], 2)
