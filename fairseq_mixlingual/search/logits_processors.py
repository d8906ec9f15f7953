"""The rules of a search. Each turns the scores of the next token into new scores.

Scores are (B, K, V) for B sentences, K beams and V columns, and may be changed in place.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.search.sampling import with_noise
from fairseq_mixlingual.search.settings import SearchSettings


class Columns(NamedTuple):
    """The columns of a decoder's logits."""

    end: int
    ids: Tensor  # (V,): what each stands for in the vocabulary
    banned: Tensor  # those that are never output
    spaces: Tensor  # those that print nothing by themselves
    prompt: Tensor  # those that count as output already, though the decoder was given them
    other_ends: Sequence[int] = ()


class Progress(NamedTuple):
    """Where the search stands."""

    tokens: Tensor  # (B, K, T): the columns that each beam has chosen
    at_limit: list[int]  # the rows whose sentence must end now
    sentences: Sequence[int] = ()  # each row's place in the batch that the search began with


LogitsProcessor = Callable[[Tensor, Progress], Tensor]


def logits_processors(settings: SearchSettings, columns: Columns) -> list[LogitsProcessor]:
    """The processors from logits to the log-probabilities that the search adds up."""
    rules: list[LogitsProcessor] = []
    if len(columns.banned):
        rules.append(Ban(columns.banned))
    if settings.min_len:
        rules.append(MinLength(settings.min_len, columns.end, columns.spaces))
    if settings.no_repeat_ngram_size:
        rules.append(NoRepeatedNgrams(settings.no_repeat_ngram_size, columns.prompt))
    processors: list[LogitsProcessor] = [
        log_softmax,
        MaxLength(rules, columns.end, free=settings.conventions.at_max_len == "free end"),
    ]
    if settings.repetition_penalty != 1:  # as in transformers, a greedy search scales the logits
        penalty = RepetitionPenalty(settings.repetition_penalty, columns.prompt)
        processors.insert(0 if settings.beam == 1 else 1, penalty)
    if settings.temperature != 1:
        processors.insert(0, lambda logits, _: logits / settings.temperature)
    if columns.other_ends:
        processors.insert(0, MergeEnds(columns.end, list(columns.other_ends)))
    return [*processors, log_softmax] if settings.conventions.renormalize else processors


def log_softmax(scores: Tensor, progress: Progress) -> Tensor:
    scores = scores.float()
    return torch.log_softmax(scores, 2, out=scores) if scores.is_cpu else scores.log_softmax(2)


@dataclass(frozen=True)
class MergeEnds:
    """The likeliest of a model's ways to end stands for them all."""

    end: int
    others: list[int]

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        scores[:, :, self.end] = scores[:, :, [self.end, *self.others]].amax(2)
        scores[:, :, self.others] = -math.inf
        return scores


@dataclass(frozen=True)
class Ban:
    columns: Tensor

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        return scores.index_fill_(2, self.columns, -math.inf)


@dataclass(frozen=True)
class MinLength:
    """No end before `length` tokens, nor after spaces alone, which would print as an empty line."""

    length: int
    end: int
    spaces: Tensor

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        if progress.tokens.size(2) < self.length:
            scores[:, :, self.end] = -math.inf
        elif len(self.spaces):
            blank = (progress.tokens[..., None] == self.spaces).any(3).all(2)
            scores[:, :, self.end].masked_fill_(blank, -math.inf)
        return scores


@dataclass(frozen=True)
class MaxLength:
    """Applies the other `rules`, but a sentence at its limit ends whatever they say."""

    rules: list[LogitsProcessor]
    end: int
    free: bool  # whether that end is certain, or has the probability that the model gives it

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        rows = progress.at_limit
        ending = scores[rows, :, self.end] if rows and not self.free else 0.0
        for rule in self.rules:
            scores = rule(scores, progress)
        if rows:
            scores[rows] = -math.inf
            scores[rows, :, self.end] = ending
        return scores


@dataclass(frozen=True)
class NoRepeatedNgrams:
    """Rules out each token that would complete an n-gram which its beam already has."""

    n: int
    prompt: Tensor

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        tokens, n = _after(self.prompt, progress.tokens), self.n
        if (length := tokens.size(2)) < n:
            return scores
        ngrams = tokens.unfold(2, n, 1)  # (B, K, T - n + 1, n)
        repeats = (ngrams[..., :-1] == tokens[:, :, None, length - n + 1 :]).all(3)
        return scores.scatter_add_(2, ngrams[..., -1], torch.where(repeats, -math.inf, 0.0))


@dataclass(frozen=True)
class RepetitionPenalty:
    """Lowers the score of each token that its beam already has (Keskar et al. 2019)."""

    factor: float
    prompt: Tensor

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        tokens = _after(self.prompt, progress.tokens)
        seen = scores.gather(2, tokens)
        lowered = torch.where(seen < 0, seen * self.factor, seen / self.factor)
        return scores.scatter_(2, tokens, lowered)


@dataclass(frozen=True)
class ForcePrefix:
    """Each sentence starts with its prefix, whatever the other rules say."""

    prefixes: Sequence[Sequence[int]]  # in columns
    word_endings: Tensor  # the columns that would make a prefix's last word another

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        step = progress.tokens.size(2)
        for row, sentence in enumerate(progress.sentences):
            prefix = self.prefixes[sentence]
            if step < len(prefix):
                log_probs = scores[row, :, prefix[step]].nan_to_num(math.nan, neginf=0.0)
                scores[row] = -math.inf
                scores[row, :, prefix[step]] = log_probs
            elif prefix and step == len(prefix):
                scores[row, :, self.word_endings] = -math.inf
        return scores


@dataclass(frozen=True)
class Sample:
    """Leaves the one beam of each sentence only a token that is drawn at random."""

    settings: SearchSettings
    rngs: Sequence[np.random.Generator]  # for each sentence
    prefix_lengths: Sequence[int]  # a forced token uses up no draw

    def __call__(self, scores: Tensor, progress: Progress) -> Tensor:
        step, unused = progress.tokens.size(2), np.random.default_rng(0)
        rngs = [
            self.rngs[n] if step >= self.prefix_lengths[n] else unused for n in progress.sentences
        ]
        drawn = with_noise(scores[:, 0], self.settings, rngs).argmax(1)[:, None, None]
        return torch.full_like(scores, -math.inf).scatter_(2, drawn, scores.gather(2, drawn))


def _after(prompt: Tensor, tokens: Tensor) -> Tensor:
    return torch.cat([prompt.expand(*tokens.shape[:2], -1), tokens], 2) if len(prompt) else tokens
