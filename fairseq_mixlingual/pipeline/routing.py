"""Identify and Route: a text's language, and the steps that take it to the target language."""

import logging
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.routes import ANY, UNNAMED, check_generates, generating_routes
from fairseq_mixlingual.pipeline import refusals
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.pipeline.text_model import Step, TextModel
from fairseq_mixlingual.text.identification import (
    LIKELY,
    SURE,
    identify,
    is_identifiable,
    other_language,
)
from fairseq_mixlingual.text.languages import base_language, english_name, match_language
from fairseq_mixlingual.text.sentences import split_sentences
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)


class Plan(NamedTuple):
    """Any step may be missing. With none, the text is in the target language already."""

    source: str
    target: str
    before: Step | None = None  # translates the text
    summarize: Step | None = None
    after: Step | None = None  # translates the summary

    @property
    def steps(self) -> list[Step]:
        return [step for step in (self.before, self.summarize, self.after) if step]


class Refusal(NamedTuple):
    """A text in a language for which there is no plan."""

    lang: str
    problem: Problem


def is_same_language(one: str, other: str) -> bool:
    return bool(match_language(one, [other]) or match_language(other, [one]))


def trained_step(model: TextModel, objective: str, source: str, target: str) -> Step | None:
    """That route of the model, in its own spelling, if it was trained on it."""
    spelled = model.spelling_of(source), model.spelling_of(target)
    if spelled[0] is None or spelled[1] is None:
        return None
    for route in model.routes:
        sides = zip(spelled, route[1:], strict=True)
        if route.objective == objective and all(own in (ANY, lang) for lang, own in sides):
            return Step(model, Route(objective, spelled[0], spelled[1]))
    return None


def translation_step(model: TextModel, source: str, target: str) -> Step:
    if step := trained_step(model, "mt", source, target):
        return step
    raise InputError(refusals.no_translation(model, source, target))


class Router:
    """Making one refuses a request that could work for no text."""

    def __init__(self, model: TextModel, request: Request) -> None:
        self._model, self._request = model, request
        self._translator = request.translator or model
        self._objective = self._checked_objective()
        self._plan = cache(self._new_plan)

        # An untrained route is tried only on purpose, and only if no trained one will do.
        self._tries_untrained = False
        self.plans = self._foreseen_plans()
        if not self.plans and (request.objective or request.translate_first):
            self._tries_untrained = True
            self._plan.cache_clear()
            self.plans = self._foreseen_plans()
            self._warn_of_untrained()
        if not self.plans:
            raise InputError(self._refusal(request.source_lang))
        self._sources = [plan.source for plan in self.plans]
        self._takes_any = not request.source_lang and self._reads_any_language()
        self._check_identifiable()

    def route(self, text: str) -> Plan | Refusal:
        if self._request.raw:
            return self.plans[0]
        lang = identify(text, self._sources) if len(self._sources) > 1 else self._sources[0]
        found = other_language(text, lang, LIKELY if self._takes_any else SURE)
        if found is None:
            return self.plans[self._sources.index(lang)]
        if self._objective == "mt" and (plan := self._plan_from_the_target(text, found)):
            return plan
        if self._request.source_lang:
            message = f"it is in {english_name(found)}, not {english_name(lang)}; correct -s"
            return Refusal(found, Problem("source_language", f"{message}, or leave it out"))
        if plan := self._plan(found):
            return plan
        message = f"it is in {english_name(found)}, and {self._refusal(found)}"
        return Refusal(found, Problem("source_language", message))

    def _plan_from_the_target(self, text: str, found: str) -> Plan | None:
        """A text in the target language stays as it is, but for any sentences in a source's."""
        plans = [plan for plan in self.plans if is_same_language(found, plan.target)]
        if not plans or (len(plans) < len(self.plans) and self._plan(found)):
            return None
        others = {other_language(each, found, LIKELY) for each in split_sentences(text, found)}
        mixed = (plan for plan in plans if base_language(plan.source) in others)
        return next(mixed, Plan(found, plans[0].target))

    def _checked_objective(self) -> str | None:
        request = self._request
        if request.translate_first and not request.translator:
            raise InputError("--translate-first needs a --translator; name one")
        if request.translator and request.objective not in (None, "ms"):
            raise InputError(
                "with a --translator the model summarizes in one language; leave out --objective"
            )
        if request.objective:
            check_generates(request.objective)
        if request.objective or request.translator or not request.raw:
            return request.objective
        # As in fairseq-generate, the raw search is the one route that fits the languages.
        source, target = request.source_lang, request.target_lang
        is_one_language = not target or bool(source and is_same_language(source, target))

        def stays_in_one_language(route: Route) -> bool:
            if route.target == ANY:
                return is_one_language
            return bool(source and is_same_language(source, route.target))

        fitting = (
            route.objective
            for route in generating_routes(self._model.routes)
            if self._fits(request.source_lang, route.source)
            and self._fits(request.target_lang, route.target)
            and not (route.objective == "cls" and stays_in_one_language(route))
        )
        may_be_asked = self._model.follows_instructions and not is_one_language
        return next(fitting, "cls" if may_be_asked else None)

    def _fits(self, lang: str | None, own: str) -> bool:
        return lang is None or own == ANY or is_same_language(lang, own)

    def _models(self) -> list[TextModel]:
        return [self._model, self._translator]

    def _reads_any_language(self) -> bool:
        routes = (route for model in self._models() for route in generating_routes(model.routes))
        return any(route.source == ANY for route in routes) or (
            self._tries_untrained and not self._model.languages
        )

    def _foreseen_plans(self) -> list[Plan]:
        """For the named language, or else for each that the models name."""
        if source := self._request.source_lang:
            return list(filter(None, [self._plan(source)]))
        routes = (route for model in self._models() for route in generating_routes(model.routes))
        sources = [route.source for route in routes if route.source != ANY]
        if self._tries_untrained and not self._reads_any_language():
            sources += [*self._model.languages, *filter(None, [self._request.target_lang])]
        if self._reads_any_language():  # these stand for all that it may read
            sources += [UNNAMED] if self._request.raw else []
            sources += [*filter(None, [self._request.target_lang]), "en", "de", "zh"]
        plans: list[Plan] = []
        for source in sources:
            is_new = not any(is_same_language(source, plan.source) for plan in plans)
            if is_new and (plan := self._plan(source)) and plan.steps:
                plans.append(plan)
        return plans

    def _check_identifiable(self) -> None:
        if self._request.raw:
            if self._sources[0] != UNNAMED and (len(self._sources) > 1 or self._takes_any):
                raise InputError("--raw identifies no language; name that of the texts with -s")
        elif len(self._sources) > 1 and not all(map(is_identifiable, self._sources)):
            raise InputError(
                f"the texts may be in {' or '.join(self._sources)}, which cannot be told apart; "
                "name one with -s"
            )

    def _new_plan(self, source: str) -> Plan | None:
        """The fewest steps, unless a translator was named, or the model does better in two."""
        if (target := self._target_for(source)) is None:
            return None
        if self._objective == "mt":
            if is_same_language(source, target):
                return Plan(source, target)
            step = self._step("mt", source, target)
            return step and Plan(source, target, after=step)
        plans = list(self._summarizing_plans(source, target))
        if self._request.translate_first and not is_same_language(source, target):
            plans = [plan for plan in plans if plan.before and not plan.after]
        elif self._request.translator:
            plans = [plan for plan in plans if len(plan.steps) > 1] or plans
        elif (pivot := self._model.pivot) and not self._objective:
            plans = [
                plan
                for plan in plans
                if plan.summarize and plan.summarize.route[1:] == (pivot, pivot)
            ] or plans
        return min(plans, key=lambda plan: (len(plan.steps), bool(plan.before)), default=None)

    def _summarizing_plans(self, source: str, target: str) -> Iterator[Plan]:
        is_one_step = self._objective is not None and not self._request.translator
        crosses = self._objective != "ms" and not is_same_language(source, target)
        if crosses and (step := self._step("cls", source, target, untrained=is_one_step)):
            yield Plan(source, target, summarize=step)
        if self._objective == "cls" or (is_one_step and not is_same_language(source, target)):
            return
        own = [route.source for route in self._model.routes if route.objective == "ms"]
        for lang in dict.fromkeys([source, target, *(each for each in own if each != ANY)]):
            summarize = self._step("ms", lang, lang)
            before = trained_step(self._translator, "mt", source, lang)
            after = trained_step(self._translator, "mt", lang, target)
            reads, writes = is_same_language(source, lang), is_same_language(lang, target)
            if summarize and (reads or before) and (writes or after):
                yield Plan(
                    source, target, None if reads else before, summarize, None if writes else after
                )

    def _step(
        self, objective: str, source: str, target: str, untrained: bool = True
    ) -> Step | None:
        model = self._model
        if step := trained_step(model, objective, source, target):
            return step
        spelled = [model.spelling_of(source), model.spelling_of(target)]
        takes_any = self._request.raw or not model.languages  # as transformers would
        known = [lang for lang in spelled if lang and (takes_any or lang in model.languages)]
        # A published translator, such as an OPUS model, writes nonsense in any other direction.
        only_translates = model.is_published and {own.objective for own in model.routes} == {"mt"}
        if only_translates and objective == "mt" and not self._request.raw:
            return None
        if untrained and self._tries_untrained and len(known) == 2:
            return Step(model, Route(objective, *known))
        return None

    def _target_for(self, source: str) -> str | None:
        """The named language, or the one that the models write for this source."""
        if self._request.target_lang:
            return self._request.target_lang
        translates = self._objective == "mt" or self._request.translator
        if self._objective == "ms" and not translates:
            return source
        model, objective = (self._translator, "mt") if translates else (self._model, "cls")
        targets = {
            route.target
            for route in model.routes
            if route.objective == objective and self._fits(source, route.source)
        }
        if not targets and self._objective and self._tries_untrained:
            targets = {lang for lang in model.languages if not is_same_language(lang, source)}
        if (
            ANY in targets
            and not translates
            and not self._objective
            and self._step("ms", source, source)
        ):
            return source
        if len(targets) > 1 or ANY in targets:
            raise InputError(refusals.several_targets(model, sorted(targets)))
        if targets:
            return targets.pop()
        return None if self._objective in ("cls", "mt") else source

    def _warn_of_untrained(self) -> None:
        untrained = {
            step.route: None
            for plan in self.plans
            for step in plan.steps
            if not trained_step(step.model, *step.route)
        }
        if untrained:
            tasks = refusals.described(list(untrained))
            logger.warning(
                f"warning: {self._model.name} was not trained to {tasks}; read its output"
            )

    def _refusal(self, source: str | None) -> str:
        target = self._request.target_lang
        if self._objective == "mt":
            return refusals.no_translation(self._model, source, target)
        return refusals.no_summary(self._model, self._request, source, target)
