"""What a user demands of an output's text: its length, its terms and its language.

Each rule reads the decoded text, so it holds however the model splits a word into pieces.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.search.hypotheses import SourceConstraints
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.text.scripts import foreign_letters
from fairseq_mixlingual.text.terms import fold, has_term, runs_together, term_pattern
from fairseq_mixlingual.text.words import is_unspaced
from fairseq_mixlingual.vocabulary.vocabulary import GAP, Tokens, Vocabulary

Ids = tuple[int, ...]


class Term(NamedTuple):
    """A text as the model would write it, with its pieces in each place."""

    text: str
    at_start: Ids
    after_space: Ids
    after_letter: Ids  # for a language without spaces

    @property
    def forms(self) -> tuple[Ids, ...]:
        return self.at_start, self.after_space, self.after_letter


class TextState(NamedTuple):
    """What the rules make of an output so far."""

    text: str = ""
    length: int = 0  # in words, or in characters
    missing: tuple[Term, ...] = ()
    broken: bool = False
    open_word: bool = False  # whether it ends in a word that is allowed only if it goes on


class Constraints:
    """The rules that all of a search's sources share."""

    def __init__(
        self, settings: SearchSettings, vocabulary: Vocabulary, lang: str, common: Tokens | None
    ) -> None:
        """`common` are the pieces of the language's training text, if they are known."""
        self.settings, self.vocabulary, self.lang, self.common = settings, vocabulary, lang, common
        self.unspaced, self.spell = is_unspaced(lang), lru_cache(1 << 14)(self._spell)
        self.foreign = foreign_letters(lang) if settings.controls.keep_language else None
        if settings.controls.keep_language and not self.foreign:
            raise InputError(
                f"--keep-language does not know the script of {lang!r}; name it with the "
                "language, as in -t srp_Cyrl"
            )
        self.prefix = (
            self.term(settings.controls.prefix, "--prefix")
            if settings.controls.prefix.strip()
            else None
        )
        self.terms = [self.term(text, "--require") for text in settings.controls.require]
        if not all(text.strip() for text in settings.controls.forbid):
            raise InputError("--forbid has an empty term; name one, or leave it out")
        # A model without accents writes "cafe" for "café".
        written = (term.text for text in settings.controls.forbid if (term := self._whole(text)))
        self.forbidden = {fold(text, lang) for text in [*settings.controls.forbid, *written]}
        self._check()

    def term(self, text: str, flag: str) -> Term:
        if not text.strip():
            raise InputError(f"{flag} has an empty term; name one, or leave it out")
        if not (term := self._whole(text)):
            raise InputError(f"{flag} {text!r}: this model has no pieces to write it; leave it out")
        return term

    def count(self, text: str) -> int:
        return len(text) if self.unspaced else len(text.split())

    @cached_property
    def own_pieces(self) -> NDArray[np.bool_]:
        """For each id, whether `keep_language` allows it outside a name."""
        assert self.foreign
        texts = (each.decode(errors="ignore") for each in self.vocabulary.spellings)
        own = np.array([not self.foreign.search(text) for text in texts])
        if self.common is not None:
            own &= np.isin(np.arange(len(own)), self.common) | ~self.vocabulary.is_text
        return own

    @cached_property
    def adds_word(self) -> NDArray[np.bool_]:
        """For each id, whether it surely adds to the count of words, or of characters."""
        word = regex.compile(r" ?\w" if self.unspaced else r" \w")
        texts = (each.decode(errors="replace") for each in self.vocabulary.spellings)
        return np.array([bool(word.match(text)) for text in texts])

    @cached_property
    def extends_prefix(self) -> NDArray[np.bool_]:
        """For each id, whether it would make the last word of the prefix another."""
        if not self.prefix:
            return np.zeros(len(self.vocabulary), bool)
        pattern, prefix = term_pattern(self.prefix.text), self.prefix.text
        texts = (each.decode(errors="replace") for each in self.vocabulary.spellings)
        # A piece that is a part of a character may be that of a letter.
        return np.array([not pattern.match(prefix + text.replace(GAP, "é")) for text in texts])

    @cached_property
    def full_stops(self) -> Tokens:
        """The pieces that can end a sentence."""
        stop = regex.compile(r" ?\p{Sentence_Terminal}[\p{Pe}\p{Pf}\"']?")
        texts = (each.decode(errors="replace") for each in self.vocabulary.spellings)
        return np.flatnonzero([bool(stop.fullmatch(text)) for text in texts])

    def _spell(self, text: str) -> Term:
        def after(anchor: str, gap: str) -> Ids:
            head, whole = (encode(each) for each in (anchor, anchor + gap + text))
            return whole[len(head) :] if whole[: len(head)] == head else alone

        def encode(text: str) -> Ids:
            return tuple(self.vocabulary.encode(text, self.lang).tolist())

        alone = encode(text := " ".join(text.split()))
        joined = after("。", "") if self.unspaced else alone
        return Term(self.vocabulary.decode(alone), alone, after("a", " "), joined)

    def _whole(self, text: str) -> Term | None:
        term = self.spell(text)
        return (
            term if term.text and self.vocabulary.is_writable[list(term.at_start)].all() else None
        )

    def _check(self) -> None:
        """Refuse the conflicts that show without a search."""
        named = [("--prefix", self.prefix)] if self.prefix else []
        for flag, term in named + [("--require", term) for term in self.terms]:
            for forbidden in self.forbidden:
                if has_term(fold(term.text, self.lang), forbidden):
                    raise InputError(
                        f"{flag} {term.text!r} has {forbidden!r}, which --forbid rules out; "
                        "leave one of them out"
                    )
            if (most := self.settings.controls.max_words) and self.count(term.text) > most:
                raise InputError(f"{flag} {term.text!r} is over --max-words {most}; raise that")


class ConstraintChecker:
    """The rules for one source's output."""

    def __init__(self, constraints: Constraints, own: SourceConstraints) -> None:
        self.constraints, self.own = constraints, own
        self.controls = constraints.settings.controls
        self.terms = constraints.terms + [constraints.term(each, "the term") for each in own.terms]
        if not self.controls.ordered:
            self.terms = list(dict.fromkeys(self.terms))
        self.prefix = constraints.prefix.at_start if constraints.prefix else tuple(own.prefix)
        self.reads = bool(self.terms) or self.controls.needs_text or bool(constraints.prefix)
        self.names: set[str] = set()  # folded
        if constraints.foreign:
            texts = " ".join(term.text for term in self._copied())
            self.names.update(constraints.foreign.findall(fold(texts, constraints.lang)))

    def allowed_pieces(self) -> NDArray[np.bool_] | None:
        if not self.constraints.foreign:
            return None
        allowed = self.constraints.own_pieces.copy()
        allowed[[piece for term in self._copied() for form in term.forms for piece in form]] = True
        return allowed

    def read(self, tokens: Sequence[int]) -> TextState:
        if not self.reads:
            return TextState()
        constraints = self.constraints
        text = constraints.vocabulary.decode(tokens)
        folded = (
            fold(text, constraints.lang) if constraints.forbidden or constraints.foreign else ""
        )
        # Where each word ends that may not stand, and whether a longer one could.
        wrong = [
            (match.end(), runs_together(term, "a"))
            for term in constraints.forbidden
            if term in folded
            for match in term_pattern(term).finditer(folded)
        ]
        for run in constraints.foreign.finditer(folded) if constraints.foreign else ():
            if run[0] not in self.names:
                wrong.append((run.end(), any(name.startswith(run[0]) for name in self.names)))
        broken = any(end < len(folded) or not may_go_on for end, may_go_on in wrong)
        if constraints.prefix and len(tokens) > len(self.prefix):
            broken |= not term_pattern(constraints.prefix.text).match(text)
        return TextState(text, constraints.count(text), self._missing(text), broken, bool(wrong))

    def is_complete(self, state: TextState) -> bool:
        """Whether the output may end here."""
        wrong = state.missing or state.broken or state.open_word or self.is_long(state)
        return not wrong and state.length >= self.controls.min_words

    def is_long(self, state: TextState) -> bool:
        most = self.controls.max_words
        return most is not None and state.length > most

    def progress(self, tokens: Ids, state: TextState) -> int:
        """Less the number of pieces that the missing terms still need."""
        begun = (
            min(done, len(term.after_space) - 1) for term, done, _ in self._begun(tokens, state)
        )
        return max(begun, default=0) - sum(len(term.after_space) for term in state.missing)

    def next_pieces(self, tokens: Ids, state: TextState) -> set[int]:
        """Those that go on with a missing term, or else those that start one."""
        if pieces := {piece for _, _, piece in self._begun(tokens, state)}:
            return pieces
        for term in self._wanted(state):
            if not state.text:
                pieces.add(term.at_start[0])
            elif self.constraints.unspaced and not runs_together(state.text, term.text):
                pieces.add(term.after_letter[0])
            else:
                pieces.add(term.after_space[0])
        return pieces

    def _begun(self, tokens: Ids, state: TextState) -> Iterator[tuple[Term, int, int]]:
        """Each missing term that the tokens end inside, its pieces so far, and its next one."""
        for term in self._wanted(state):
            forms = [term.after_space, *([term.after_letter] if self.constraints.unspaced else [])]
            if term.at_start[: len(tokens)] == tokens:
                forms.append(term.at_start)
            for form in forms:
                for done in reversed(range(1, len(form))):
                    if tokens[-done:] == form[:done]:
                        yield term, done, form[done]
                        break

    def _wanted(self, state: TextState) -> tuple[Term, ...]:
        return state.missing[:1] if self.controls.ordered else state.missing

    def _missing(self, text: str) -> tuple[Term, ...]:
        if not self.controls.ordered:
            return tuple(term for term in self.terms if not term_pattern(term.text).search(text))
        place = 0
        for number, term in enumerate(self.terms):
            if not (found := term_pattern(term.text).search(text, place)):
                return tuple(self.terms[number:])
            place = found.end()
        return ()

    def _copied(self) -> list[Term]:
        """What may stand in another script."""
        constraints = self.constraints
        prefix = [constraints.prefix] if constraints.prefix else []
        # Straight after a sign, as in "#Person1#" or "(Oslo)", a name has other pieces.
        names = [form for name in self.own.names for form in (name, f"({name}")]
        return [*prefix, *self.terms, *map(constraints.spell, names)]
