"""The places at which a search could have ended an output, for when a limit stops it."""

import math
from bisect import insort
from typing import NamedTuple

from fairseq_mixlingual.search.constraints import ConstraintChecker, Ids, TextState
from fairseq_mixlingual.search.hypotheses import Hypothesis
from fairseq_mixlingual.search.sampling import Scores
from fairseq_mixlingual.text.clauses import opens_clause
from fairseq_mixlingual.text.sentences import split_sentences
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

SHORTFALL_COST = 4.0  # in log-probability, for using none of the words that are allowed
UNLIKELY_STOP = math.log(0.1)
MID_CLAUSE_COST = 8.0  # for ending where the model would have gone on with the same clause


class Beam(NamedTuple):
    tokens: Ids
    log_probs: tuple[float, ...]
    total: float
    state: TextState
    parent: int  # among the beams of the step before

    def then(self, token: int, log_prob: float, state: TextState, parent: int) -> "Beam":
        tokens, log_probs = (*self.tokens, token), (*self.log_probs, log_prob)
        return Beam(tokens, log_probs, self.total + log_prob, state, parent)


class Endings:
    """An output ends with the end symbol, or with a full stop, after which that symbol is free.

    An ending's score is its log-probability, less that of its step's best beam and a cost for the
    words that it leaves unused. So a late ending wins if the model finds it nearly as natural.
    """

    def __init__(self, checker: ConstraintChecker, ids: Tokens, count: int, limit: int) -> None:
        """`ids` are those of the scores' columns, and the `count` best endings are kept."""
        self.checker, self.ids, self.count, self.limit = checker, ids, count, limit
        self.vocabulary, stops = checker.constraints.vocabulary, checker.constraints.full_stops
        self.end, places = int(ids.searchsorted(self.vocabulary.eos)), ids.searchsorted(stops)
        self.stops = places[ids[places.clip(max=len(ids) - 1)] == stops]
        self.best: list[Hypothesis] = []

    def offer(self, beam: Beam, scores: Scores, leading: float) -> None:
        """Try the ways to end this beam. `leading` is the total of its step's best."""
        settings, end = self.checker.constraints.settings, self.vocabulary.eos
        if beam.state.missing or not beam.state.text or len(beam.tokens) < settings.min_len:
            return
        if (
            settings.controls.whole_ending and len(beam.tokens) >= self.limit
        ):  # only the end is left here
            return
        after = int(self.ids[scores.argmax()])
        # In "3.5" and in "U.S.", the model goes on without a space.
        word_ends = after == end or self.vocabulary.spellings[after].startswith(b" ")
        stopped = self.ids.searchsorted(beam.tokens[-1]) in self.stops
        free = stopped and word_ends and self._ends_sentence(beam.state.text)
        is_forced = free and beam.log_probs[-1] < UNLIKELY_STOP  # the likelier words were ruled out
        if is_forced or not (free or self._ends_clause(after)):
            leading += MID_CLAUSE_COST
        self._add(beam, 0.0 if free else float(scores[self.end]), leading)

        if len(self.stops) and not (stopped or beam.state.text[-1].isdigit()):
            stop = self.stops[scores[self.stops].argmax()]
            token, log_prob = int(self.ids[stop]), float(scores[stop])
            if beam.total + log_prob - leading > self._worst:
                closed = beam.then(token, log_prob, self.checker.read([*beam.tokens, token]), 0)
                if self._ends_sentence(closed.state.text):
                    self._add(closed, 0.0, leading)

    @property
    def _worst(self) -> float:
        return self.best[-1].score if len(self.best) == self.count else -math.inf

    def _add(self, beam: Beam, log_prob: float, leading: float) -> None:
        settings, unused = self.checker.constraints.settings, 0.0
        if settings.controls.max_words:
            unused = 1 - beam.state.length / settings.controls.max_words
        elif settings.controls.whole_ending:
            unused = 1 - len(beam.tokens) / self.limit
        score = beam.total + log_prob - leading - SHORTFALL_COST * unused
        tokens = [*beam.tokens, self.vocabulary.eos]
        known = any(each.tokens == tokens for each in self.best)
        if score > self._worst and not known and self.checker.is_complete(beam.state):
            found = Hypothesis(tokens, [*beam.log_probs, log_prob], score)
            insort(self.best, found, key=lambda each: -each.score)
            del self.best[self.count :]

    def _ends_clause(self, after: int) -> bool:
        """Whether the piece that the model would write next closes a clause, or opens another."""
        if after == self.vocabulary.eos or after in self.checker.constraints.full_stops:
            return True
        piece = self.vocabulary.spellings[after].decode(errors="ignore")
        is_a_word = piece.startswith(" ") or not piece[:1].isalpha()
        return is_a_word and opens_clause(piece, self.checker.constraints.lang)

    def _ends_sentence(self, text: str) -> bool:
        """Whether its last mark is more than that of an abbreviation."""
        return (
            split_sentences(f"{text[-80:]} The end", self.checker.constraints.lang)[-1] == "The end"
        )
