"""Summarizing from Python. It never imports fairseq, and torch only for a checkpoint."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.generation.batching import encode_texts, map_in_batches
from fairseq_mixlingual.generation.ctranslate2_engine import ExportedEngine
from fairseq_mixlingual.generation.settings import SearchSettings
from fairseq_mixlingual.objectives.routes import Route, choose_route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class Engine(Protocol):
    """A loaded model."""

    task: TaskState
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
        """Load a checkpoint, or a folder from `mixlingual export`.

        The device, such as "cpu" or "cuda:1", defaults to the GPU if there is one.
        """
        if Path(path).is_dir():
            return cls(ExportedEngine(Path(path), device and str(device)))

        from fairseq_mixlingual.generation.torch_engine import TorchEngine

        return cls(TorchEngine(path, device and str(device)))

    @property
    def languages(self) -> list[str]:
        return list(self._engine.task.vocabulary.languages)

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
    ) -> list[str]:
        """One summary for each text, in order. An empty text gets an empty summary.

        The objective ("cls", "ms" or "mt") and the languages default to those that the checkpoint
        was trained on; where that leaves several choices, an InputError lists them. The search
        defaults to that of the model's paper. Lengths are in subword pieces. `shortlist` considers
        only the pieces that are common in the target language.
        """
        engine, task = self._engine, self._engine.task
        flags = "--objective, --source-lang and --target-lang"
        route = choose_route(
            task.routes, task.vocabulary, objective, source_lang, target_lang, flags
        )
        given: dict[str, Any] = {"beam": beam, "min_len": min_len, "max_len": max_len}
        given |= {"lenpen": lenpen, "no_repeat_ngram_size": no_repeat_ngram_size}
        settings = replace(engine.defaults, **{k: v for k, v in given.items() if v is not None})
        search = engine.searcher(
            route, settings, task.shortlist(route.target) if shortlist else None
        )
        sources = encode_texts(texts, task.vocabulary, route.source, task.max_source_positions - 1)
        found = map_in_batches(search, sources, batch_size, str(route) if progress else None)
        return [task.vocabulary.decode(ids) for ids in found]
