"""From texts to texts: one route of one model, or a summarizer and a translator in a row."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from tqdm import tqdm

from fairseq_mixlingual.checkpoints.opening import is_export, open_checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.batching import SourceEncoder, map_in_batches
from fairseq_mixlingual.generation.ctranslate2_engine import ExportedEngine
from fairseq_mixlingual.generation.settings import SearchSettings
from fairseq_mixlingual.objectives.routes import choose_route
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.vocabulary.framing import Framing, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

logger = logging.getLogger(__name__)

Stage = Callable[[list[str]], list[str]]
FLAGS = "--objective, --source-lang and --target-lang"


class Engine(Protocol):
    """A loaded model."""

    task: TaskState
    framing: Framing
    defaults: SearchSettings

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Callable[[list[Tokens]], list[list[int]]]:
        """A function from a batch of sources, without end symbols, to each one's best output.

        An empty source gets an empty output.
        """


def open_engine(model: str | Path, device: str | None) -> Engine:
    """torch is imported only for a model that needs it."""
    if is_export(model):
        return ExportedEngine(Path(model), device)
    checkpoint = open_checkpoint(model)

    from fairseq_mixlingual.generation.torch_engine import TorchEngine

    return TorchEngine(checkpoint, device)


@dataclass(frozen=True)
class Request:
    """What a user asks for. `Summarizer.summarize` describes the fields."""

    objective: str | None = None
    source_lang: str | None = None
    target_lang: str | None = None
    search: Mapping[str, Any] = field(default_factory=dict)
    shortlist: bool = False
    batch_size: int = 32
    progress: bool = False
    translator: Engine | None = None
    translate_first: bool = False


@contextmanager
def open_stage(engine: Engine, request: Request, total: int | None) -> Iterator[Stage]:
    """A function to call on the `total` texts, a chunk at a time. Warnings come at the end."""
    if not request.translator:
        if request.translate_first:
            raise InputError("--translate-first needs a --translator; name one")
        with _one_route(engine, request, total) as stage:
            yield stage
        return

    if request.objective not in (None, "ms"):
        raise InputError(
            "with a --translator the model summarizes in one language; leave out --objective"
        )
    translating = replace(request, objective="mt", search={}, shortlist=False)
    _, source, target = _route(request.translator, translating)
    own = [route.source for route in engine.task.routes if route.objective == "ms"]
    first = request.translate_first or bool(
        match_language(target, own) and not match_language(source, own)
    )
    lang = target if first else source
    with ExitStack() as stack:
        summarizing = replace(request, objective="ms", source_lang=lang, target_lang=lang)
        summarize = stack.enter_context(_one_route(engine, summarizing, total))
        translator = stack.enter_context(_one_route(request.translator, translating, None))

        def translate(texts: list[str]) -> list[str]:
            return [
                join_sentences(each, target)
                for each in translate_sentences(texts, source, translator)
            ]

        yield lambda texts: summarize(translate(texts)) if first else translate(summarize(texts))


def translate_sentences(texts: Iterable[str], lang: str, translator: Stage) -> list[list[str]]:
    """Each text as translated sentences. The translator is called once, without repeats."""
    split = [[" ".join(each.split()) for each in split_sentences(text, lang)] for text in texts]
    distinct = list(dict.fromkeys(sentence for sentences in split for sentence in sentences))
    translated = (" ".join(text.split()) for text in (translator(distinct) if distinct else []))
    table = dict(zip(distinct, translated, strict=True))
    return [[table[sentence] for sentence in sentences if table[sentence]] for sentences in split]


def _route(engine: Engine, request: Request) -> Route:
    asked = request.objective, request.source_lang, request.target_lang
    return choose_route(engine.task.routes, engine.task.vocabulary, *asked, FLAGS)


@contextmanager
def _one_route(engine: Engine, request: Request, total: int | None) -> Iterator[Stage]:
    task, vocabulary, route = engine.task, engine.task.vocabulary, _route(engine, request)
    settings = engine.defaults.overridden(**request.search)
    search = engine.searcher(
        route, settings, task.shortlist(route.target) if request.shortlist else None
    )
    room = engine.framing(route).text_room(task.max_source_positions)
    encode, cut = SourceEncoder(vocabulary, route.source, room), 0

    def stage(texts: list[str]) -> list[str]:
        nonlocal cut
        found = map_in_batches(search, encode(texts), request.batch_size, bar.update)
        cut += sum(len(ids) - (vocabulary.eos in ids) >= settings.max_len for ids in found)
        return [vocabulary.decode(ids) for ids in found]

    with tqdm(desc=str(route), total=total, unit=" texts", disable=not request.progress) as bar:
        yield stage
    encode.warn()
    if cut and route.objective == "mt" and request.search.get("max_len") is None:
        logger.warning(
            f"{cut:,} of {encode.texts:,} translations are cut at {settings.max_len} pieces; "
            "translate shorter texts, or raise --max-len"
        )
