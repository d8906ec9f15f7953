"""What a user demands of the final text. It steers only a search whose own output breaks it."""

from dataclasses import dataclass, replace

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.pipeline.text_model import Prompt, Step
from fairseq_mixlingual.search.options import TEXT_CONTROLS, flag_of
from fairseq_mixlingual.text.scripts import foreign_letters
from fairseq_mixlingual.text.terms import fold, has_term, names_in, term_pattern
from fairseq_mixlingual.text.words import is_unspaced
from fairseq_mixlingual.vocabulary.vocabulary import GAP


@dataclass(frozen=True)
class Constraints:
    lang: str
    min_words: int = 0
    max_words: int | None = None
    prefix: str = ""
    require: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    keep_language: bool = False

    @property
    def in_use(self) -> list[str]:
        return [name for name in TEXT_CONTROLS if getattr(self, name)]

    @property
    def given_text(self) -> str:
        """What the output has from the user, rather than from its source."""
        return " ".join([self.prefix, *self.require]).strip()

    def as_written_by(self, step: Step) -> "Constraints":
        """A model without capitals or accents writes a term without them."""
        prefix = self.prefix.strip() and written_term(step, self.prefix, "--prefix")
        require = tuple(written_term(step, term, "--require") for term in self.require)
        return replace(self, prefix=prefix, require=require)

    def count(self, text: str) -> int:
        """Words, or characters in a language without spaces."""
        return len(text) if is_unspaced(self.lang) else len(text.split())

    def missing_terms(self, text: str) -> list[str]:
        return [term for term in self.require if not term_pattern(term).search(text)]

    def broken_by(self, text: str, source: str) -> list[str]:
        """The names of those that do not hold for this output of this source."""
        if not self.in_use:
            return []
        folded = fold(text, self.lang)
        is_broken = {
            "min_words": self.count(text) < self.min_words,
            "max_words": self.max_words is not None and self.count(text) > self.max_words,
            "prefix": self.prefix and not term_pattern(self.prefix).match(text),
            "require": self.missing_terms(text),
            "forbid": any(has_term(folded, fold(term, self.lang)) for term in self.forbid),
            "keep_language": self.keep_language and self._has_foreign_words(folded, source),
        }
        return [name for name, broken in is_broken.items() if broken]

    def steering(self, prompt: Prompt) -> Prompt:
        """The prompt, for a search that obeys them."""
        options = {name: getattr(self, name) for name in self.in_use if name != "require"}
        return Prompt(prompt.text, prompt.search.changed(**options), self.require)

    def problem(self) -> Problem:
        demands = [flag_of(name) for name in self.in_use if name != "require"]
        demands += [f"the term {term!r}" for term in self.require]
        return Problem(
            "controls",
            f"the search found no summary that obeys {' and '.join(demands)} within its lengths "
            "and its ban on repeats; allow a longer one, or ask for less",
        )

    def _has_foreign_words(self, folded: str, source: str) -> bool:
        if (foreign := foreign_letters(self.lang)) is None:
            return False
        names = foreign.findall(fold(" ".join([*names_in(source), self.given_text]), self.lang))
        return not set(foreign.findall(folded)) <= set(names)


def can_write(step: Step, term: str) -> bool:
    written = step.model.as_read(term, step.route.target)
    return bool(written) and GAP not in written


def written_term(step: Step, term: str, flag: str) -> str:
    if not term.strip():
        raise InputError(f"{flag} has an empty term; name one, or leave it out")
    if not can_write(step, term):
        raise InputError(f"{flag} {term!r}: this model has no pieces to write it; leave it out")
    return step.model.as_read(" ".join(term.split()), step.route.target)
