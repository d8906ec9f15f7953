"""Translate: a sentence at a time, and every sentence comes back, or is named as left out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from fairseq_mixlingual.pipeline import repairing
from fairseq_mixlingual.pipeline.constraints import Constraints
from fairseq_mixlingual.pipeline.inventions import INVENTED, InventionCheck
from fairseq_mixlingual.pipeline.lost_characters import LostCharacters
from fairseq_mixlingual.pipeline.sentence_forms import (
    PlainSentence,
    as_prose,
    stand_ins,
    verbatim_parts,
)
from fairseq_mixlingual.pipeline.summarizing import raw_draft
from fairseq_mixlingual.pipeline.summary import Draft, Problem
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Search, Step
from fairseq_mixlingual.pipeline.verifying import Verifier
from fairseq_mixlingual.text.clauses import split_in_two
from fairseq_mixlingual.text.identification import other_language
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.numbers import SourceNumbers
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.text.words import UNSPACED

LONGEST = (
    120  # pieces; translators were trained on shorter sentences, and drop parts of longer ones
)
SHORTEST_TO_SPLIT = 60  # letters
MOST_SPLITS = 2
# The length of a translation over that of its sentence. A person's seldom falls outside.
LEAST_RATIO, LEAST_RATIO_ACROSS_SCRIPTS, MOST_RATIO = 0.6, 0.35, 3.0
_WIDE = regex.compile(rf"[{UNSPACED}\p{{Hangul}}]")  # one says about as much as three letters

SentencePairs = list[tuple[str, Draft]]  # a text's sentences, with their translations

CUT = Problem("cut", "its translation is longer than the limit; raise --max-len")
SHORT = Problem("incomplete", "the translation of a sentence is much shorter than the sentence")
LONG = Problem("too_long", "the translation is much longer than the sentence")


@dataclass(frozen=True)
class Translator:
    step: Step
    search: Search
    raw: bool = False

    def texts(self, texts: Sequence[str]) -> list[SentencePairs]:
        split = [split_sentences(text, self.step.route.source) for text in texts]
        translations = iter(self.sentences([each for sentences in split for each in sentences]))
        return [[(each, next(translations)) for each in sentences] for sentences in split]

    def sentences(
        self, sentences: Sequence[str], constraints: Sequence[Constraints] = ()
    ) -> list[Draft]:
        """A repeated sentence is translated once. Any `constraints` steer the search."""
        free = Constraints(self.step.route.target)
        asked = list(zip(sentences, constraints or [free] * len(sentences), strict=True))
        distinct = list(dict.fromkeys(asked))
        if self.raw:
            drafts = self._raw(distinct)
        else:
            jobs = [_Job(self.step, self.search, text, rules) for text, rules in distinct]
            drafts = self._verified(jobs, MOST_SPLITS)
        found = dict(zip(distinct, drafts, strict=True))
        return [found[each] for each in asked]

    def _raw(self, asked: list[tuple[str, Constraints]]) -> list[Draft]:
        prompts = [
            rules.steering(Prompt(" ".join(text.split()), self.search)) for text, rules in asked
        ]
        found = self.step.model.generate(self.step.route, prompts) if prompts else []
        return [
            raw_draft(outputs[0]) if outputs else Draft("", faults=(rules.problem(),))
            for outputs, (_, rules) in zip(found, asked, strict=True)
        ]

    def _verified(self, jobs: list["_Job"], splits: int) -> list[Draft]:
        repairing.search_until_sound(self.step, [job for job in jobs if job.needs_search])
        # Halves of a sentence that is too long count as sentences of their own.
        for are_too_long, left in ((True, splits), (False, splits - 1)):
            halved = [job for job in jobs if job.is_too_long == are_too_long and job.needs_halves]
            if halved and left >= 0:
                halves = iter(
                    self._verified([each for job in halved for each in job.halves()], left)
                )
                for job in halved:
                    job.take_halves(next(halves), next(halves))
        return [job.result() for job in jobs]


class _Job:
    def __init__(
        self,
        step: Step,
        search: Search,
        sentence: str,
        constraints: Constraints,
        has_invented: bool = False,
    ) -> None:
        self._step, self._search, self._constraints = step, search, constraints
        _, self._source_lang, self._lang = step.route
        sentence = " ".join(sentence.split())
        self._plain = PlainSentence.of(
            as_prose(sentence) if step.model.is_published else sentence,
            lambda text: step.model.size(text, self._source_lang),
        )
        self._text = text = self._plain.text
        self._characters = LostCharacters(text, step)
        self._verifier = Verifier(text, step, constraints.given_text)
        self._inventions = InventionCheck(text, step, has_invented)
        self._stand_ins: dict[str, str] = {}
        self._drafts: list[Draft] = []
        self.prompt = constraints.steering(Prompt(text, search))

        words = text
        for part in verbatim_parts(text):
            words = words.replace(part, "")
        is_done = not any(map(str.isalpha, words)) or (
            other_language(text, self._source_lang) == base_language(self._lang)
        )
        if is_done and not constraints.broken_by(text, text):
            self._drafts = [Draft(text)]
        room = step.model.max_input_length(step.route, search)
        room = min(room, LONGEST) if step.model.supports else room
        self.is_too_long = (
            not self._drafts and len(text) > 1 and step.model.size(text, self._source_lang) > room
        )
        self.needs_search = not self._drafts and not self.is_too_long

    @property
    def needs_halves(self) -> bool:
        """Half a sentence is harder to lose, and to loop on."""
        if self.is_too_long:
            return True
        best = self._best()
        kinds = {each.kind for each in best.faults + best.notes} - {
            "wrong_language",
            "controls",
            "refused",
        }
        can_help = bool(self._step.model.supports) and not self._constraints.in_use
        return bool(kinds) and can_help and _length(self._text) >= SHORTEST_TO_SPLIT

    def take(self, outputs: list[Output]) -> Prompt | None:
        if not outputs:
            self._drafts.append(Draft("", faults=(self._constraints.problem(),)))
            return None
        if problem := outputs[0].problem:
            self._drafts.append(Draft("", faults=(problem,)))
            return None
        first = len(self._drafts)
        for output in outputs:
            text = self._characters.restore(output.with_gaps)
            for part, name in self._stand_ins.items():
                text = text.replace(name, part)
            self._drafts.append(draft := self._judged(text, output))
            if not (draft.faults or draft.notes):
                return None
        if not self._step.model.supports:
            return None
        text, best = self._text, self._drafts[first]
        if dropped := self._dropped(best.text):
            self._stand_ins = stand_ins([*self._stand_ins, *dropped], self._text)
        for part, name in self._stand_ins.items():
            text = text.replace(part, name)
        search = repairing.stricter(
            self._step, self.prompt.search, best.faults, self._verifier.invented_names
        )
        return Prompt(text, search, self.prompt.terms)

    def halves(self) -> list["_Job"]:
        first, second = split_in_two(self._text, self._source_lang)
        opening = replace(self._constraints, max_words=None)
        rest = replace(opening, prefix="", require=())
        return [
            _Job(self._step, self._search, text, rules, self._inventions.has_invented)
            for text, rules in ((first, opening), (second, rest))
        ]

    def take_halves(self, first: Draft, second: Draft) -> None:
        start, end = split_in_two(self._text, self._source_lang)
        opening, rest = first.text, second.text
        if not start.endswith((".", "!", "?")) and opening.endswith("."):  # the sentence goes on
            opening = opening[:-1] + ("," if start.endswith(",") else "")
        if end[:1].islower() and rest[:1].isupper() and self._is_a_small_word(rest.split()[0]):
            rest = rest[0].lower() + rest[1:]
        text = join_sentences([opening, rest], self._lang)
        self._drafts.append(
            Draft(text, first.score, first.faults + second.faults, first.notes + second.notes)
        )

    def result(self) -> Draft:
        best = self._best()
        return replace(best, text=self._plain.restored(best.text, self._lang))

    def _is_a_small_word(self, word: str) -> bool:
        """Whether an earlier translation has it in lower case, so that it is no name or noun."""
        return any(word.lower() in draft.text.split() for draft in self._drafts)

    def _best(self) -> Draft:
        return min(self._drafts, key=lambda draft: (bool(draft.faults), bool(draft.notes)))

    def _dropped(self, translation: str) -> list[str]:
        verbatim = [part for part in verbatim_parts(self._text) if part not in translation]
        signs = self._characters.dropped_from(translation)
        return verbatim + [sign for sign in signs if not any(sign in part for part in verbatim)]

    def _judged(self, text: str, output: Output) -> Draft:
        faults, notes = list(self._verifier.faults(text)), []
        if output.is_cut:
            faults.append(CUT)
        if self._constraints.broken_by(text, self._text):
            faults.append(self._constraints.problem())
        if self._constraints.max_words is None:  # otherwise, a part is meant to be left out
            if dropped := self._dropped(text):
                faults.append(
                    Problem("lost_character", f"the translation lacks {dropped[0][:60]!r}")
                )
            notes = self._losses(text)
        if _length(text) > MOST_RATIO * _length(self._text + self._constraints.given_text) + 20:
            faults.append(LONG)
        if not self._constraints.in_use and self._inventions.finds_one(text, output.mean_log_prob):
            faults.append(INVENTED)  # a control makes a model unsure too, and may rule out a name
        return Draft(text, output.score, tuple(faults), tuple(notes))

    def _losses(self, text: str) -> list[Problem]:
        """Signs that a clause is missing. They are not sure enough to leave the rest out."""
        if any(map(str.isdigit, self._text)):
            lost = SourceNumbers(text, self._lang).lacks(self._text, self._source_lang)
            if digits := [each for each in lost if any(map(str.isdigit, each))]:
                return [
                    Problem("incomplete", f"the translation lacks the number {digits[0][:40]!r}")
                ]
        same_script = bool(_WIDE.search(text)) == bool(_WIDE.search(self._text))
        least = LEAST_RATIO if same_script else LEAST_RATIO_ACROSS_SCRIPTS
        return [SHORT] if _length(text) + 10 < least * _length(self._text) else []


def _length(text: str) -> int:
    return len(text) + 2 * len(_WIDE.findall(text))
