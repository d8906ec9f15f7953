"""Beam search for any model. Its rules are logits processors; those about text need another search.

Shapes: B sentences that are not finished yet, K beams, T steps so far, V columns.
"""

import math
from collections.abc import Generator, Sequence
from itertools import count
from typing import Protocol

import torch
from torch import Tensor

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.search.hypotheses import Hypothesis
from fairseq_mixlingual.search.logits_processors import (
    Columns,
    LogitsProcessor,
    Progress,
    logits_processors,
)
from fairseq_mixlingual.search.settings import SearchSettings

BLOCK = 64  # columns; see `top_columns`
DIVERGED = "the model's scores are not numbers; use a checkpoint that has not diverged"

# A search pauses after each step, and says how many sentences are open, so that others can join.
Steps = Generator[int, None, list[list[Hypothesis]]]


class Decoder(Protocol):
    """A model in the middle of decoding. It starts with one beam a sentence."""

    def logits(self) -> Tensor:
        """(B, K, V) for each beam's next token."""

    def keep(self, sentences: Tensor) -> None:
        """Forget all sentences but these, which take this order."""

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        """Make beam k of each sentence its beam `parents[:, k]` followed by `tokens[:, k]`."""


class Finished:
    """The hypotheses of one sentence that have ended, and the rule for when to stop.

    With `early_stopping`, as in fairseq, the first `beam` of them are enough. Without, the search
    goes on while its best open beam would beat the worst of the best `beam` by ending now, or,
    under "never", at its greatest length.
    """

    def __init__(self, settings: SearchSettings, limit: int, forced: int) -> None:
        """`forced` tokens before the output count towards its length."""
        self.settings, self.limit, self.forced = settings, limit, forced
        self.stops_early = settings.conventions.early_stopping is True or settings.beam == 1
        self.last_step = max(limit - 1, 0) if settings.conventions.at_max_len == "cut" else limit
        self.best: list[Hypothesis] = []

    def add(self, tokens: list[int], log_probs: list[float], total: float) -> None:
        if not (self.stops_early and len(self.best) == self.settings.beam):
            found = Hypothesis(tokens, log_probs, self._score(total, len(tokens)))
            self.best = sorted([*self.best, found], key=lambda each: -each.score)
            del self.best[self.settings.beam :]

    def is_open(self, step: int, best_total: float) -> bool:
        if step >= self.last_step or len(self.best) < self.settings.beam:
            return step < self.last_step
        if self.stops_early:
            return False
        longest = self.settings.conventions.early_stopping == "never" and self.settings.lenpen > 0
        return (
            self._score(best_total, 1 + (self.last_step if longest else step)) > self.best[-1].score
        )

    def _score(self, total: float, length: int) -> float:
        return total / self.settings.penalty(self.forced + length)


def beam_search(
    decoder: Decoder,
    max_lens: Tensor,
    columns: Columns,
    settings: SearchSettings,
    processors: Sequence[LogitsProcessor] | None = None,
) -> Steps:
    """Each sentence's hypotheses, best first. By default, the settings give the processors."""
    beam, processors = settings.beam, processors or logits_processors(settings, columns)
    forced = max(len(columns.prompt) - 1, 0)
    finished = [Finished(settings, limit, forced) for limit in max_lens.tolist()]
    sentences = list(finished)  # those that are still open
    places_in_batch = list(range(len(sentences)))
    tokens = max_lens.new_empty((len(sentences), 1, 0))  # (B, K, T)
    log_probs = tokens.float()  # (B, K, T)
    totals = log_probs.sum(2)  # (B, K)

    for step in count():
        scores = decoder.logits()
        at_limit = [row for row, each in enumerate(sentences) if each.limit == step]
        progress = Progress(tokens, at_limit, places_in_batch)
        for process in processors:
            scores = process(scores, progress)

        # Each beam has one way to end, so of twice the beam's candidates enough go on.
        values, picks = top_columns(scores, min(beam + 1, scores.size(2)))
        candidates = (totals[:, :, None] + values).flatten(1)
        totals, best = candidates.topk(min(2 * beam, candidates.size(1)))
        parents = best // values.size(2)
        picks, values = picks.flatten(1).gather(1, best), values.flatten(1).gather(1, best)
        tokens, log_probs = _append(tokens, parents, picks), _append(log_probs, parents, values)

        ends = picks == columns.end
        if last := [row for row, each in enumerate(sentences) if each.last_step == step]:
            ends[last] = True
        done, ending = (ends & totals.isfinite())[:, :beam], totals
        totals, going = totals.masked_fill(ends, -math.inf).topk(min(beam, totals.size(1)))
        leading, *ended = torch.cat([totals[:, :1], done], 1).T.tolist()  # a step's one host sync
        if found := [
            (row, k) for k, each in enumerate(ended) for row, end in enumerate(each) if end
        ]:
            places = tuple(map(list, zip(*found, strict=True)))
            parts = columns.ids[tokens[places]], log_probs[places], ending[places]
            for row, *hypothesis in zip(places[0], *(each.tolist() for each in parts), strict=True):
                sentences[row].add(*hypothesis)

        rows = open_rows([each.is_open(step, leading[n]) for n, each in enumerate(sentences)])
        if not rows:
            break
        kept = torch.arange(len(rows), device=going.device)
        if len(rows) < len(sentences):
            kept = going.new_tensor(rows)
            sentences, totals, going = [sentences[row] for row in rows], totals[kept], going[kept]
            places_in_batch = [places_in_batch[row] for row in rows]
            decoder.keep(kept)
        chosen = kept[:, None], going
        tokens, log_probs = tokens[chosen], log_probs[chosen]
        decoder.extend(parents[chosen], columns.ids[picks[chosen]])
        yield len(sentences)

    if not all(each.best for each in finished):
        raise InputError(DIVERGED)
    return [each.best for each in finished]


def to_the_end(steps: Steps) -> list[list[Hypothesis]]:
    while True:
        try:
            next(steps)
        except StopIteration as end:
            return end.value


def open_rows(is_open: list[bool]) -> list[int]:
    """The rows that go on. The last ones fill the gaps, so that the others' caches stay put."""
    count = sum(is_open)
    spare = [row for row in range(count, len(is_open)) if is_open[row]]
    return [row if is_open[row] else spare.pop() for row in range(count)]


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
