"""The search for outputs whose text has to obey `constraints`.

The model and the logits processors run in batches. Each source then chooses its next beams by
itself, state a candidate's text before it takes it. Required terms follow dynamic beam allocation
(Post and Vilar 2018): the beams are shared out by how many of the terms' pieces they have.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, islice, zip_longest

import numpy as np
import torch
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.search.beam_search import DIVERGED, Decoder, Finished, Steps, open_rows
from fairseq_mixlingual.search.constraints import ConstraintChecker
from fairseq_mixlingual.search.endings import Beam, Endings
from fairseq_mixlingual.search.hypotheses import Hypothesis
from fairseq_mixlingual.search.logits_processors import Columns, Progress, logits_processors
from fairseq_mixlingual.search.sampling import Scores, drawn, ranked
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

# With required terms, the beam is at least so wide, and gains a place for each of their pieces.
LEAST_BEAM, MOST_ADDED = 4, 12


class SourceSearch:
    """The beams that lead to one source's best outputs, or to one of its samples."""

    def __init__(
        self,
        checker: ConstraintChecker,
        ids: Tokens,
        limit: int,
        forced: int,
        rng: np.random.Generator | None,
    ) -> None:
        """`ids` are those of the scores' columns. With `rng`, it samples."""
        settings = checker.constraints.settings
        self.checker, self.ids, self.rng, self.limit = checker, ids, rng, limit
        self.end = checker.constraints.vocabulary.eos
        self.wanted = 1 if rng else settings.nbest
        self.width = 1 if rng else settings.beam
        rule = replace(settings, beam=self.width, nbest=1)
        if checker.terms:  # the first to end has its terms at the start, so wait for better ones
            rule = rule.changed(beam=max(self.width, 2), early_stopping=False)
            pieces = sum(len(term.after_space) for term in checker.terms)
            self.width = max(self.width, LEAST_BEAM) + min(pieces, MOST_ADDED)
        self.finished = Finished(rule, limit, forced)
        self.endings = Endings(checker, ids, self.wanted, limit) if checker.reads else None
        self.squeezed = (
            settings.controls.whole_ending
        )  # whether a beam has run into a limit on length
        allowed = checker.allowed_pieces()
        self.barred = None if allowed is None else np.where(allowed[ids], 0, -np.inf).astype("f4")
        self.beams = [Beam((), (), 0.0, checker.read(()), 0)]

    def results(self) -> list[Hypothesis]:
        """Best first. There are none if the controls cannot all hold."""
        natural, made = self.finished.best, self.endings.best if self.endings else []
        return made if made and (self.squeezed or len(natural) < len(made)) else natural

    def advance(self, scores: NDArray[np.float32], step: int) -> None:
        """`scores` has a row for each beam."""
        if step < min(len(self.checker.prefix), self.limit):
            (beam,), token = self.beams, self.checker.prefix[step]
            log_prob = float(scores[0, self.ids.searchsorted(token)])
            state = self.checker.read([*beam.tokens, token])  # no step may rule out a prefix
            self.beams = [beam.then(token, log_prob if log_prob > -math.inf else 0.0, state, 0)]
            if step == self.finished.last_step:
                self._finish(self.beams.pop())
            return
        if self.barred is not None:
            scores = scores + self.barred
        for beam, row in zip(self.beams, scores, strict=True):
            if self.checker.controls.min_words - beam.state.length >= self.limit - step > 0:
                row[~self.checker.constraints.adds_word[self.ids]] = -math.inf  # no piece to spare
        if self.endings:
            leading = max(beam.total for beam in self.beams)
            for beam, row in zip(self.beams, scores, strict=True):
                self.endings.offer(beam, row, leading)

        last = step == self.finished.last_step
        chosen = self._by_progress(scores, last) if self.checker.terms else self._best(scores, last)
        self.beams = [beam for beam in chosen if not self.checker.is_long(beam.state)]
        self.squeezed |= len(self.beams) < len(chosen)
        if not self.finished.is_open(step, max((each.total for each in self.beams), default=0)):
            self.beams = []

    def _best(self, scores: NDArray[np.float32], last: bool) -> list[Beam]:
        """The likeliest candidates. If each ends in a word that may fail, one more is kept."""
        each = [self._candidates(n, row, last) for n, row in enumerate(scores)]
        if self.rng:  # the first beam's draw counts; the others stand by
            candidates = chain.from_iterable(each)
        else:
            candidates = heapq.merge(*each, key=lambda beam: -beam.total)  # type: ignore[assignment]
        chosen: list[Beam] = []
        for rank, beam in enumerate(candidates):
            if last or beam.tokens[-1] == self.end:
                if rank < self.width:
                    self._finish(beam)
                if last and rank + 1 >= self.width:
                    break
            elif len(chosen) < self.width or not beam.state.open_word:
                chosen.append(beam)
                if len(chosen) >= self.width and not all(b.state.open_word for b in chosen):
                    break
        return chosen

    def _by_progress(self, scores: NDArray[np.float32], last: bool) -> list[Beam]:
        """In turn, the best candidate at each stage of the terms, starting from the furthest."""
        found: dict[tuple[int, ...], Beam] = {}
        for n, (beam, row) in enumerate(zip(self.beams, scores, strict=True)):
            tries = 1 if self.rng else 3
            if self.ids[row.argmax()] == self.end:  # it has said its piece, but for the terms
                tries = 0 if beam.state.missing else 1
            for candidate in islice(self._candidates(n, row, last), tries):
                found[candidate.tokens] = candidate
            for token in self.checker.next_pieces(beam.tokens, beam.state):
                log_prob = float(row[self.ids.searchsorted(token)])
                state = self.checker.read([*beam.tokens, token])
                if log_prob > -math.inf and not state.broken:
                    found[(*beam.tokens, token)] = beam.then(token, log_prob, state, n)
        stages: dict[int, list[Beam]] = defaultdict(list)
        for beam in sorted(found.values(), key=lambda each: -each.total):
            stage = stages[self.checker.progress(beam.tokens, beam.state)]
            if not (last or beam.tokens[-1] == self.end):
                stage.append(beam)
            elif len(stage) < self.finished.settings.beam:
                self._finish(beam)
        turns = zip_longest(*(stages[progress] for progress in sorted(stages, reverse=True)))
        return list(islice(filter(None, chain.from_iterable(turns)), self.width))

    def _candidates(self, parent: int, scores: Scores, last: bool) -> Iterator[Beam]:
        """A beam's continuations that the controls allow, in the order in which to take them."""
        beam, checker = self.beams[parent], self.checker
        columns = (
            drawn(scores, checker.constraints.settings, self.rng) if self.rng else ranked(scores)
        )
        for column in columns:
            token = int(self.ids[column])
            state = beam.state if token == self.end else checker.read([*beam.tokens, token])
            if last or token == self.end:
                allowed = checker.is_complete(state)
            else:
                allowed = not state.broken and len(state.missing) <= len(beam.state.missing)
                if checker.is_long(state) and not state.missing:
                    # It keeps its place and dies, unless there is no ending yet to stand for it.
                    allowed &= bool(self.endings and self.endings.best)
            if allowed:
                yield beam.then(token, float(scores[column]), state, parent)
            elif beam.state.open_word and len(self.beams) > 1:
                return  # the model meant the word to end here, and anything else would garble it

    def _finish(self, beam: Beam) -> None:
        if self.checker.is_complete(beam.state) and len(beam.tokens) >= len(self.checker.prefix):
            self.finished.add(list(beam.tokens), list(beam.log_probs), beam.total)


def constrained_search(
    decoder: Decoder,
    sources: Sequence[Sequence[SourceSearch]],
    columns: Columns,
    settings: SearchSettings,
) -> Steps:
    """Each source's hypotheses, best first. Its searches' beams lie side by side in the decoder."""
    processors, going = logits_processors(settings, columns), list(sources)
    history = columns.ids.new_empty((len(going), 1, 0))  # (B, K, T), in columns
    for step in count():
        scores = decoder.logits()
        at_limit = [row for row, searches in enumerate(going) if searches[0].limit == step]
        for process in processors:
            scores = process(scores, Progress(history, at_limit))
        table = scores.cpu().numpy()
        if np.isnan(table[:, 0].max(1)).any():
            raise InputError(DIVERGED)

        chosen: list[list[tuple[int, int]]] = [[] for _ in going]  # parents and tokens
        for searches, rows, beams in zip(going, table, chosen, strict=True):
            first = 0
            for search in searches:
                if size := len(search.beams):
                    search.advance(rows[first : first + size], step)
                    beams += [(first + each.parent, each.tokens[-1]) for each in search.beams]
                    first += size if step else 0  # they all start from the one first beam
        if not (kept := open_rows(list(map(bool, chosen)))):
            break
        if len(kept) < len(going):
            going, history = [going[row] for row in kept], history[kept]
            decoder.keep(history.new_tensor(kept))
        width = max(map(len, chosen))
        filled = [chosen[row] + chosen[row][:1] * (width - len(chosen[row])) for row in kept]
        parents, tokens = history.new_tensor(filled).permute(2, 0, 1).contiguous()
        history = history.gather(1, parents[:, :, None].expand(-1, -1, step))
        history = torch.cat([history, torch.searchsorted(columns.ids, tokens)[:, :, None]], 2)
        decoder.extend(parents, tokens)
        yield len(going)

    return [_gathered(searches) for searches in sources]


def _gathered(searches: Sequence[SourceSearch]) -> list[Hypothesis]:
    if not searches[0].rng:
        return searches[0].results()
    samples = [each for search in searches for each in search.results()[:1]]
    return sorted(samples, key=lambda each: -each.score)
