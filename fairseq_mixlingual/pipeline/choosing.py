"""For a user who names no model: the best that can be had for each text's language."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing import catalogue, hub
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.pipeline.condense import Condenser
from fairseq_mixlingual.pipeline.opening import open_model
from fairseq_mixlingual.pipeline.pipeline import Pipeline, report_shortened
from fairseq_mixlingual.pipeline.reading import read, unreadable
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import is_same_language
from fairseq_mixlingual.pipeline.summary import Problem, Summary
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, Step, TextModel
from fairseq_mixlingual.text.identification import LIKELY, other_language
from fairseq_mixlingual.text.languages import english_name
from fairseq_mixlingual.text.layout import has_final_stop
from fairseq_mixlingual.text.words import is_unspaced
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

PIVOT = "en"  # the best summarizers read it
MOST_LOADED = 4  # models
EXTRACTED_WORDS = 70


class Extracts(TextModel):
    """The last resort within a language: the text's own opening and most typical sentences."""

    name = identity = "the text's own sentences"
    routes = (Route("ms", ANY, ANY),)

    def generate(self, route: Route, prompts: Sequence[Prompt]) -> list[list[Output]]:
        room = EXTRACTED_WORDS * (2 if is_unspaced(route.source) else 1)
        texts = (Condenser(Step(self, route), room)(_prose(prompt.text)) for prompt in prompts)
        return [[Output(text, text)] for text in (" ".join(text.split()) for text in texts)]


def _prose(text: str) -> str:
    """Without its headings, which would run into the next sentence."""
    prose = "\n".join(filter(has_final_stop, text.split("\n")))
    return prose if 2 * len(prose) > len(text) else text


class NoModel(InputError):
    """None can be had for a pair of languages."""


class Choice(NamedTuple):
    model: str | None  # without one, sentences are extracted
    translator: str | None = None


class Chooser:
    """It announces each choice before the weights are downloaded, and keeps the last few loaded."""

    def __init__(self, device: str | None = None, precision: str | None = None) -> None:
        self.open = lru_cache(MOST_LOADED)(lambda name: open_model(name, device, precision))
        self.choose, self._obstacle = cache(self._choose), cache(_obstacle)
        self._passed: dict[str, str] = {}  # for the choice under way, with the reasons
        self._entries: dict[str, catalogue.Entry] = {}

    def _choose(self, source: str, target: str, objective: str | None) -> Choice:
        """The objective "ms" asks for a summarizer to go with the user's own translator."""
        self._passed = {}
        if objective == "mt":
            choice = Choice(self._best(Route("mt", source, target)))
        elif objective == "ms":
            choice = Choice(self._best(Route("ms", PIVOT, PIVOT)))
        elif is_same_language(source, target):
            choice = Choice(self._best(Route("ms", source, source)))
        elif direct := self._best(Route("cls", source, target)):
            choice = Choice(direct)
        else:
            choice = self._through_the_pivot(source, target)

        task = f"{english_name(source)} to {english_name(target)}"
        passed = ", ".join(f"{name} ({reason})" for name, reason in self._passed.items())
        lacking = f"; these cannot be had: {passed}" if passed else ""
        if not choice.model and (objective or not is_same_language(source, target)):
            raise NoModel(f"no model was found for {task}, so name one{lacking}")
        chosen = [_described(name, self._entries[name]) for name in choice if name]
        logger.warning(f"for {task}, using {' with '.join(chosen) or Extracts.name}{lacking}")
        return choice

    def _through_the_pivot(self, source: str, target: str) -> Choice:
        ways = [Route("mt", source, PIVOT), Route("mt", PIVOT, target)]
        translator = self._best(*(way for way in ways if not is_same_language(*way[1:])))
        return Choice(translator and self._best(Route("ms", PIVOT, PIVOT)), translator)

    def _best(self, *routes: Route) -> str | None:
        """The first in the catalogue that has all these routes, and can be had."""
        first, *others = (dict(catalogue.defaults_for(*route)) for route in routes)
        for name in (name for name in first if all(name in each for each in others)):
            if not (obstacle := self._obstacle(name)):
                self._entries[name] = first[name]
                return name
            self._passed[name] = obstacle
        return None


def _obstacle(name: str) -> str | None:
    """Why a model cannot be a default here. A passing fault of the hub is raised instead."""
    try:
        hub.require_file(name, "config.json")
    except hub.HubFault:
        raise
    except InputError as error:
        return "not in the cache" if "OFFLINE" in str(error) else "not served"
    return "non-commercial" if "-nc" in hub.read_origin(name).get("licence", "") else None


def _described(name: str, entry: catalogue.Entry) -> str:
    assert entry.parameters
    licence = hub.read_origin(name).get("licence", entry.licence)
    return f"{name} ({entry.parameters / 1e6:,.0f} million parameters, licence {licence})"


class ChoosingPipeline:
    """A `Pipeline` for each language that its texts are in."""

    identity, parameters, has_pivots = "chosen by language", 400 * 10**6, True

    def __init__(self, chooser: Chooser, request: Request) -> None:
        if request.instruction is not None or request.objective not in (None, "mt"):
            raise InputError(
                "--instruction and --objective are for a model that you name; name one"
            )
        if request.objective and not request.target_lang:
            raise InputError("name the language to translate into with -t")
        self._chooser, self.request = chooser, request
        self.models = [request.translator] if request.translator else []
        self._counts = Counter[str]()
        if request.source_lang:  # a refusal comes before any work
            self._pipeline(request.source_lang)

    def __call__(self, texts: Sequence[str]) -> list[Summary]:
        places: dict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(texts):
            places[self._language_of(text)].append(index)
        summaries: dict[int, Summary] = {}
        for lang, indices in places.items():
            try:
                pipeline = self._pipeline(lang) if lang else Pipeline(Extracts(), Request())
            except NoModel as error:
                problem = Problem("source_language", str(error))
                found = [Summary(source_lang=lang, problems=[problem])] * len(indices)
            else:
                found = pipeline([texts[index] for index in indices])
            summaries.update(zip(indices, found, strict=True))
        return [summaries[index] for index in range(len(texts))]

    def report(self, total: int) -> None:
        report_shortened(self._counts, total, self.request)

    def _language_of(self, text: str) -> str:
        """A text without letters has none, and needs no model."""
        if unreadable(text) or not any(map(str.isalpha, text)):
            return ""
        return self.request.source_lang or other_language(read(text), PIVOT, LIKELY) or PIVOT

    def _pipeline(self, source: str) -> Pipeline:
        request, target = self.request, self.request.target_lang or source
        objective = "ms" if request.translator else request.objective
        model, translator = self._chooser.choose(source, target, objective)
        request = replace(request, source_lang=source, target_lang=target)
        if translator:
            request = replace(request, translator=self._chooser.open(translator))
        return Pipeline(self._chooser.open(model) if model else Extracts(), request, self._counts)


AnyPipeline = Pipeline | ChoosingPipeline


def pipeline_for(model: TextModel | Chooser, request: Request) -> AnyPipeline:
    return (
        ChoosingPipeline(model, request) if isinstance(model, Chooser) else Pipeline(model, request)
    )
