"""The steps of one plan, run in a row on the texts of one language."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.pipeline.condense import Condenser
from fairseq_mixlingual.pipeline.constraints import Constraints, written_term
from fairseq_mixlingual.pipeline.glossary import Glossary
from fairseq_mixlingual.pipeline.guarding import without_orders
from fairseq_mixlingual.pipeline.repairing import sound_sentences
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import Plan
from fairseq_mixlingual.pipeline.steered_translation import (
    OVER_THE_LIMIT,
    obeying,
    pivot_length,
    with_required_terms,
)
from fairseq_mixlingual.pipeline.summarizing import search_raw, summarize
from fairseq_mixlingual.pipeline.summary import Draft
from fairseq_mixlingual.pipeline.text_model import Search, Step
from fairseq_mixlingual.pipeline.translating import SentencePairs, Translator
from fairseq_mixlingual.search.options import flag_of
from fairseq_mixlingual.text.layout import as_running_text, without_front_matter

Candidates = list[Draft]  # sound ones, best first, or else one with faults
# A model that `train` made for two steps has the settings of its summaries, which would cut these.
FOR_TRANSLATING = {"max_len": 200, "lenpen": 1.0, "no_repeat_ngram_size": 0, "consensus": False}


class Chain:
    """Making one refuses the options that its models cannot apply."""

    def __init__(self, plan: Plan, request: Request, counts: Counter[str]) -> None:
        """`counts` gains the number of texts that were "condensed" or "truncated"."""
        self._plan, self._request, self._counts = plan, request, counts
        self._constraints = Constraints(plan.target, **request.controls)
        self._glossary = None
        if request.glossary is not None:
            self._glossary = Glossary(request.glossary, plan.source, plan.target)
        if not plan.steps:
            return
        main, last = plan.summarize or plan.steps[0], plan.steps[-1]
        _check_supported(main, request.search, {})
        _check_supported(last, self._search_of(last), request.controls)
        self._constraints = self._constraints.as_written_by(last)
        if self._glossary:
            if "require" not in last.model.supports:
                raise _unsupported(last, "--glossary")
            entries = self._glossary.entries
            entries |= {
                key: written_term(last, term, "--glossary") for key, term in entries.items()
            }

    def __call__(self, texts: Sequence[str]) -> list[Candidates]:
        plan = self._plan
        terms = [self._glossary.terms_in(text) if self._glossary else {} for text in texts]
        constraints = [
            replace(
                self._constraints, require=tuple(dict.fromkeys([*self._constraints.require, *each]))
            )
            for each in terms
        ]
        if not plan.summarize:
            return self._translate_only(texts, constraints, terms)
        if not self._request.raw:
            texts = list(map(without_front_matter, texts))
        if not plan.before:
            return self._summarize(plan.summarize, texts, constraints, terms)

        # What the summarizer will not read need not be translated.
        max_length = plan.summarize.model.max_input_length(
            plan.summarize.route, self._request.search
        )
        if self._request.condenses:
            texts = [Condenser(plan.before, 2 * max_length)(text) for text in texts]
        translated = [
            sound_sentences([draft for _, draft in pairs], plan.before.route.target)
            for pairs in self._translator(plan.before).texts(texts)
        ]
        sound = [n for n, draft in enumerate(translated) if not draft.faults]
        found = self._summarize(
            plan.summarize,
            [translated[n].text for n in sound],
            [constraints[n] for n in sound],
            [terms[n] for n in sound],
        )
        results = [[draft] for draft in translated]
        for place, drafts in zip(sound, found, strict=True):
            first = translated[place]
            results[place] = [
                replace(each, notes=first.notes + each.notes, pivot=each.pivot or first.text)
                for each in drafts
            ]
        return results

    def _search_of(self, step: Step) -> Search:
        """A translator keeps its own settings, unless it is the only model."""
        is_main = step is self._plan.summarize or not self._plan.summarize
        search = self._request.search if is_main else self._request.translator_search
        if step.model.pivot and step.route.objective == "mt" and not self._request.raw:
            return search.changed(**FOR_TRANSLATING | dict(search.options))
        return search

    def _translator(self, step: Step) -> Translator:
        return Translator(step, self._search_of(step), self._request.raw)

    def _translate_only(
        self, texts: Sequence[str], constraints: list[Constraints], terms: list[dict[str, str]]
    ) -> list[Candidates]:
        if not (step := self._plan.after):
            return [[Draft(" ".join(text.split()))] for text in texts]
        if self._request.raw:
            return search_raw(step, self._request.search, self._fitted(step, texts), constraints)
        translator = self._translator(step)
        return [
            [replace(obeying(translator, pairs, rules, own), pivot=None)]
            for pairs, rules, own in zip(translator.texts(texts), constraints, terms, strict=True)
        ]

    def _summarize(
        self,
        step: Step,
        texts: Sequence[str],
        constraints: list[Constraints],
        terms: list[dict[str, str]],
    ) -> list[Candidates]:
        fitted = self._fitted(step, texts)
        if not self._plan.after:
            return self._summaries(step, fitted, constraints)

        translator = self._translator(self._plan.after)
        pivots = self._summaries(step, fitted, [Constraints(step.route.target)] * len(texts))
        translations = _translations(translator, pivots)

        # A translation cannot change its length, so the summarizer has to.
        lengths = {}
        for place, each in enumerate(translations):
            can_steer = bool(each) and "max_words" in step.model.supports
            if can_steer and (
                length := pivot_length(each[0], step.route.target, constraints[place])
            ):
                lengths[place] = length
        again = self._summaries(
            step, [fitted[n] for n in lengths], list(lengths.values()), steer=True
        )
        for place, drafts, each in zip(
            lengths, again, _translations(translator, again), strict=True
        ):
            if each:
                pivots[place], translations[place] = drafts, each

        results = []
        for place, drafts in enumerate(pivots):
            rules, finished = constraints[place], []
            if drafts[0].text.split() == fitted[place].split():  # the text has no more to say
                rules = replace(rules, min_words=0)
            for draft, pairs in zip(drafts, translations[place], strict=False):
                if step.route.objective == "ms":
                    pairs = with_required_terms(
                        translator, pairs, texts[place], rules, terms[place]
                    )
                final = obeying(translator, pairs, rules, terms[place])
                notes = tuple(note for note in draft.notes + final.notes if note != OVER_THE_LIMIT)
                finished.append(replace(final, score=draft.score, notes=notes))
            sound = [each for each in finished if not each.faults]
            results.append(sound or finished[:1] or drafts)
        return results

    def _summaries(
        self, step: Step, texts: list[str], constraints: list[Constraints], steer: bool = False
    ) -> list[Candidates]:
        if not texts:
            return []
        if self._request.raw:
            return search_raw(step, self._request.search, texts, constraints)
        return summarize(step, self._request.search, texts, constraints, steer)

    def _fitted(self, step: Step, texts: Sequence[str]) -> list[str]:
        max_length, fitted = step.model.max_input_length(step.route, self._request.search), []
        condenses = self._request.condenses and step.route.objective != "mt"
        if step.model.follows_instructions and not self._request.raw:
            texts = [without_orders(text, step.route.source) for text in texts]
        for text in texts:
            given = text if self._request.raw else as_running_text(text)
            if step.model.size(given, step.route.source) > max_length:
                self._counts["condensed" if condenses else "truncated"] += 1
                text = Condenser(step, max_length)(text) if condenses else text
            fitted.append(text)
        return fitted


def _translations(translator: Translator, pivots: list[Candidates]) -> list[list[SentencePairs]]:
    """For each text, those of each of its sound candidates."""
    sound = [[draft.text for draft in drafts if not draft.faults] for drafts in pivots]
    translated = iter(translator.texts([text for texts in sound for text in texts]))
    return [[next(translated) for _ in texts] for texts in sound]


def _check_supported(step: Step, search: Search, controls: Mapping[str, Any]) -> None:
    """A command has no search to set, so only a control on its text is refused."""
    search = search.changed(**controls)
    asked = sorted(dict(search.options) if step.model.supports else controls)
    for name in step.model.settings(search).in_use(asked):
        if name not in step.model.supports:
            raise _unsupported(step, flag_of(name))
    step.model.check(step.route, search)


def _unsupported(step: Step, flag: str) -> InputError:
    if step.model.follows_instructions:
        return InputError(f"an endpoint cannot do {flag}; leave it out")
    if step.model.supports:
        return InputError(f"an export cannot do {flag}; use the checkpoint, in int8 for speed")
    return InputError(f"a command cannot do {flag}; name a model, or leave it out")
