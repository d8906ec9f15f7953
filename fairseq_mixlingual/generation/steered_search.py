"""The search for samples, and for outputs whose text has to obey `controls`.

The model and the steps run in batches, as in `search`. Each source then chooses its next beams by
itself, reading a candidate's text before it takes it. Required terms follow dynamic beam allocation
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
from fairseq_mixlingual.generation.controls import Judge
from fairseq_mixlingual.generation.endings import Beam, Endings
from fairseq_mixlingual.generation.hypotheses import Hypothesis
from fairseq_mixlingual.generation.sampling import Scores, drawn, ranked
from fairseq_mixlingual.generation.search import DIVERGED, Decoder, Finished, open_rows
from fairseq_mixlingual.generation.settings import SearchSettings
from fairseq_mixlingual.generation.steps import Progress, Symbols, search_steps
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

# With required terms, the beam is at least so wide, and gains a place for each of their pieces.
LEAST_BEAM, MOST_ADDED = 4, 12


class Track:
    """The beams that lead to one source's best outputs, or to one of its samples."""

    def __init__(
        self, judge: Judge, ids: Tokens, limit: int, forced: int, rng: np.random.Generator | None
    ) -> None:
        """`ids` are those of the scores' columns. With `rng`, it samples."""
        settings = judge.controls.settings
        self.judge, self.ids, self.rng, self.limit = judge, ids, rng, limit
        self.end = judge.controls.vocabulary.eos
        self.wanted = 1 if rng else settings.nbest
        self.width = 1 if rng else settings.beam
        rule = replace(settings, beam=self.width, nbest=1)
        if judge.terms:  # the first to end has its terms at the start, so wait for better ones
            rule = replace(rule, beam=max(self.width, 2), early_stopping=False)
            pieces = sum(len(term.after_space) for term in judge.terms)
            self.width = max(self.width, LEAST_BEAM) + min(pieces, MOST_ADDED)
        self.finished = Finished(rule, limit, forced)
        self.endings = Endings(judge, ids, self.wanted, limit) if judge.reads else None
        self.squeezed = settings.whole_ending  # whether a beam has run into a limit on length
        allowed = judge.allowed_pieces()
        self.barred = None if allowed is None else np.where(allowed[ids], 0, -np.inf).astype("f4")
        self.beams = [Beam((), (), 0.0, judge.read(()), 0)]

    def results(self) -> list[Hypothesis]:
        """Best first. There are none if the controls cannot all hold."""
        natural, made = self.finished.best, self.endings.best if self.endings else []
        return made if made and (self.squeezed or len(natural) < len(made)) else natural

    def advance(self, scores: NDArray[np.float32], step: int) -> None:
        """`scores` has a row for each beam."""
        if step < min(len(self.judge.prefix), self.limit):
            (beam,), token = self.beams, self.judge.prefix[step]
            log_prob = float(scores[0, self.ids.searchsorted(token)])
            reading = self.judge.read([*beam.tokens, token])  # no step may rule out a prefix
            self.beams = [beam.then(token, log_prob if log_prob > -math.inf else 0.0, reading, 0)]
            if step == self.finished.last_step:
                self._finish(self.beams.pop())
            return
        if self.barred is not None:
            scores = scores + self.barred
        for beam, row in zip(self.beams, scores, strict=True):
            if (
                self.judge.controls.settings.min_words - beam.reading.length
                >= self.limit - step
                > 0
            ):
                row[~self.judge.controls.adds_word[self.ids]] = -math.inf  # no piece to spare
        if self.endings:
            leading = max(beam.total for beam in self.beams)
            for beam, row in zip(self.beams, scores, strict=True):
                self.endings.offer(beam, row, leading)

        last = step == self.finished.last_step
        chosen = self._by_progress(scores, last) if self.judge.terms else self._best(scores, last)
        self.beams = [beam for beam in chosen if not self.judge.is_long(beam.reading)]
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
            elif len(chosen) < self.width or not beam.reading.open_word:
                chosen.append(beam)
                if len(chosen) >= self.width and not all(b.reading.open_word for b in chosen):
                    break
        return chosen

    def _by_progress(self, scores: NDArray[np.float32], last: bool) -> list[Beam]:
        """In turn, the best candidate at each stage of the terms, starting from the furthest."""
        found: dict[tuple[int, ...], Beam] = {}
        for n, (beam, row) in enumerate(zip(self.beams, scores, strict=True)):
            tries = 1 if self.rng else 3
            if self.ids[row.argmax()] == self.end:  # it has said its piece, but for the terms
                tries = 0 if beam.reading.missing else 1
            for candidate in islice(self._candidates(n, row, last), tries):
                found[candidate.tokens] = candidate
            for token in self.judge.next_pieces(beam.tokens, beam.reading):
                log_prob = float(row[self.ids.searchsorted(token)])
                reading = self.judge.read([*beam.tokens, token])
                if log_prob > -math.inf and not reading.broken:
                    found[(*beam.tokens, token)] = beam.then(token, log_prob, reading, n)
        stages: dict[int, list[Beam]] = defaultdict(list)
        for beam in sorted(found.values(), key=lambda each: -each.total):
            stage = stages[self.judge.progress(beam.tokens, beam.reading)]
            if not (last or beam.tokens[-1] == self.end):
                stage.append(beam)
            elif len(stage) < self.finished.settings.beam:
                self._finish(beam)
        turns = zip_longest(*(stages[progress] for progress in sorted(stages, reverse=True)))
        return list(islice(filter(None, chain.from_iterable(turns)), self.width))

    def _candidates(self, parent: int, scores: Scores, last: bool) -> Iterator[Beam]:
        """A beam's continuations that the controls allow, in the order in which to take them."""
        beam, judge = self.beams[parent], self.judge
        columns = drawn(scores, judge.controls.settings, self.rng) if self.rng else ranked(scores)
        for column in columns:
            token = int(self.ids[column])
            reading = beam.reading if token == self.end else judge.read([*beam.tokens, token])
            if last or token == self.end:
                allowed = judge.is_complete(reading)
            else:
                allowed = not reading.broken and len(reading.missing) <= len(beam.reading.missing)
                if judge.is_long(reading) and not reading.missing:
                    # It keeps its place and dies, unless there is no ending yet to stand for it.
                    allowed &= bool(self.endings and self.endings.best)
            if allowed:
                yield beam.then(token, float(scores[column]), reading, parent)
            elif beam.reading.open_word and len(self.beams) > 1:
                return  # the model meant the word to end here, and anything else would garble it

    def _finish(self, beam: Beam) -> None:
        if self.judge.is_complete(beam.reading) and len(beam.tokens) >= len(self.judge.prefix):
            self.finished.add(list(beam.tokens), list(beam.log_probs), beam.total)


def steered_search(
    decoder: Decoder, sources: Sequence[Sequence[Track]], symbols: Symbols, settings: SearchSettings
) -> list[list[Hypothesis]]:
    """Each source's hypotheses, best first. Its tracks' beams lie side by side in the decoder."""
    steps, going = search_steps(settings, symbols), list(sources)
    history = symbols.ids.new_empty((len(going), 1, 0))  # (B, K, T), in columns
    for step in count():
        scores = decoder.logits()
        at_limit = [row for row, tracks in enumerate(going) if tracks[0].limit == step]
        for apply in steps:
            scores = apply(scores, Progress(history, at_limit))
        table = scores.cpu().numpy()
        if np.isnan(table[:, 0].max(1)).any():
            raise InputError(DIVERGED)

        chosen: list[list[tuple[int, int]]] = [[] for _ in going]  # parents and tokens
        for tracks, rows, beams in zip(going, table, chosen, strict=True):
            first = 0
            for track in tracks:
                if size := len(track.beams):
                    track.advance(rows[first : first + size], step)
                    beams += [(first + each.parent, each.tokens[-1]) for each in track.beams]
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
        history = torch.cat([history, torch.searchsorted(symbols.ids, tokens)[:, :, None]], 2)
        decoder.extend(parents, tokens)

    return [_gathered(tracks) for tracks in sources]


def _gathered(tracks: Sequence[Track]) -> list[Hypothesis]:
    if not tracks[0].rng:
        return tracks[0].results()
    samples = [each for track in tracks for each in track.results()[:1]]
    return sorted(samples, key=lambda each: -each.score)
