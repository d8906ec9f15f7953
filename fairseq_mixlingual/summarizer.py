"""Summarizing from Python. It never imports fairseq, and torch only for a checkpoint."""

import logging
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from fairseq_mixlingual.checkpoints.opening import is_export, open_checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.baselines.translators import translate_sentences
from fairseq_mixlingual.generation.batching import check_texts, encode_texts, map_in_batches
from fairseq_mixlingual.generation.ctranslate2_engine import ExportedEngine
from fairseq_mixlingual.generation.settings import SearchSettings
from fairseq_mixlingual.objectives.routes import choose_route
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.text.sentences import join_sentences
from fairseq_mixlingual.vocabulary.framing import Framing, Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

logger = logging.getLogger(__name__)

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


class Summarizer:
    """A trained model. Make one with `Summarizer.load`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @classmethod
    def load(cls, path: str | Path, device: str | None = None) -> "Summarizer":
        """Load a checkpoint, a folder from `mixlingual export`, or a public model.

        A public model is a folder that transformers saved, or a Hugging Face name, which may end
        in @REVISION. The device, such as "cpu" or "cuda:1", defaults to the GPU if there is one.
        """
        if is_export(path):
            return cls(ExportedEngine(Path(path), device and str(device)))
        checkpoint = open_checkpoint(path)

        from fairseq_mixlingual.generation.torch_engine import TorchEngine

        return cls(TorchEngine(checkpoint, device and str(device)))

    @property
    def languages(self) -> list[str]:
        vocabulary = self._engine.task.vocabulary
        codes = vocabulary.conventions.codes if vocabulary.conventions else []
        return list(
            dict.fromkeys([*vocabulary.languages, *map(vocabulary.resolve_language, codes)])
        )

    def summarize(
        self,
        texts: Iterable[str],
        target_lang: str | None = None,
        *,
        source_lang: str | None = None,
        objective: str | None = None,
        beam: int | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        lenpen: float | None = None,
        no_repeat_ngram_size: int | None = None,
        shortlist: bool = False,
        batch_size: int = 32,
        progress: bool = False,
        translator: "Summarizer | None" = None,
        translate_first: bool = False,
        **search: Any,
    ) -> list[str]:
        """One summary for each text, in order. An empty text gets an empty summary.

        The objective ("cls", "ms" or "mt") and the languages default to those that the checkpoint
        was trained on; where that leaves several choices, an InputError lists them. The search
        defaults to that of the model's paper, or to a public model's own, and takes the search
        flags of `mixlingual summarize` as keywords. Lengths are in subword pieces. `shortlist`
        considers only the pieces that are common in the target language.

        With a `translator`, this model summarizes within one language, and the translator
        translates a sentence at a time, with its own settings. It translates the summaries, unless
        `translate_first` is set or this model summarizes only in the target language.
        """
        texts = check_texts(texts)
        search |= {"beam": beam, "min_len": min_len, "max_len": max_len, "lenpen": lenpen}
        search |= {"no_repeat_ngram_size": no_repeat_ngram_size}
        generate = partial(self._generate, search, shortlist, batch_size, progress)
        if translator is None:
            if translate_first:
                raise InputError("--translate-first needs a --translator; name one")
            return generate(self._route(objective, source_lang, target_lang), texts)

        if objective not in (None, "ms"):
            raise InputError(
                f"with a --translator, the model does ms; leave out --objective {objective}"
            )
        across = translator._route("mt", source_lang, target_lang)

        def translate(texts: list[str]) -> list[str]:
            each = partial(translator._generate, {}, False, batch_size, progress, across)
            return [
                join_sentences(s, across.target)
                for s in translate_sentences(texts, across.source, each)
            ]

        own = [route.source for route in self._engine.task.routes if route.objective == "ms"]
        knows_source, knows_target = (match_language(lang, own) for lang in across[1:])
        if translate_first or (knows_target and not knows_source):
            return generate(self._route("ms", across.target, across.target), translate(texts))
        return translate(generate(self._route("ms", across.source, across.source), texts))

    def _route(self, objective: str | None, source: str | None, target: str | None) -> Route:
        task = self._engine.task
        return choose_route(task.routes, task.vocabulary, objective, source, target, FLAGS)

    def _generate(
        self,
        options: dict[str, Any],
        shortlist: bool,
        batch_size: int,
        progress: bool,
        route: Route,
        texts: list[str],
    ) -> list[str]:
        engine, task, vocabulary = self._engine, self._engine.task, self._engine.task.vocabulary
        settings = engine.defaults.overridden(**options)
        search = engine.searcher(
            route, settings, task.shortlist(route.target) if shortlist else None
        )
        room = engine.framing(route).text_room(task.max_source_positions)
        sources = encode_texts(texts, vocabulary, route.source, room)
        found = map_in_batches(search, sources, batch_size, str(route) if progress else None)
        cut = sum(len(ids) - (vocabulary.eos in ids) >= settings.max_len for ids in found)
        if cut and options.get("max_len") is None and route.objective == "mt":
            logger.warning(
                f"{cut:,} of {len(found):,} translations are cut at {settings.max_len} pieces; "
                "translate shorter texts, or raise --max-len"
            )
        return [vocabulary.decode(ids) for ids in found]
