"""Whether a trained model does better in one step, or by summarizing and translating in turn."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.engines.torch_engine import TorchEngine
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.pipeline.job import summarize_all
from fairseq_mixlingual.pipeline.local_model import LocalModel
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.untranslated import translates_every_word
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.text.languages import english_name
from fairseq_mixlingual.training.corpora import SAMPLE, route_of, spread_rows
from fairseq_mixlingual.training.run_folder import RunFolder
from fairseq_mixlingual.training.untuned import mean_rouge1
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

CHOOSING_ROWS = 200


class Way(NamedTuple):
    path: Path  # of the checkpoint
    steps: Sequence[Route] = ()  # none for the one step that it was validated on

    @property
    def pivot(self) -> str | None:
        return next((step.source for step in self.steps if step.objective == "ms"), None)


def best_way(
    folder: RunFolder,
    manifest: Manifest,
    search: Mapping[str, Any],
    device: str | None,
    xlsum: bool,
) -> Checkpoint:
    """The checkpoint that scores best on the valid pairs, set to take its route with no flags.

    The best checkpoint for one step comes before the pairs overfit, but two steps learn to the end.
    """
    route, opened = route_of(manifest), cache(Checkpoint)
    best, last = (folder / f"checkpoints/checkpoint_{name}.pt" for name in ("best", "last"))
    resolve = opened(best).task.vocabulary.resolve_language
    main = Route(route.objective, resolve(route.source), resolve(route.target))

    sources = manifest.entries[0].sources
    summaries = [row[1] for row in spread_rows(sources.get("train", sources["valid"]), SAMPLE)]
    translates_all = translates_every_word(summaries, route.source, route.target)

    def model_of(way: Way) -> Checkpoint:
        found = Checkpoint(way.path, opened(way.path).state)
        settings = {**found.task.search, **search}
        found.task = replace(
            found.task,
            routes=[main, *way.steps],
            search=settings,
            pivot=way.pivot,
            translates_every_word=translates_all,
        )
        return found

    earlier = (folder / name for name in ("start.pt", "pretrained.pt"))
    known = [each for path in earlier if path.exists() for each in opened(path).task.routes]
    last = last if last.exists() else best
    ways = [Way(best), *(Way(last, steps) for steps in _two_steps(main, opened(last), known))]
    if len(ways) == 1:
        return model_of(ways[0])

    articles, references = zip(*spread_rows(sources["valid"], CHOOSING_ROWS), strict=True)

    def rouge1(way: Way) -> float:
        score = 0.0
        with suppress(InputError):  # every text has failed
            model = LocalModel(str(way.path), TorchEngine.of(model_of(way), device))
            summaries = summarize_all(Pipeline(model, Request(None, *route[1:])), articles, False)
            score = mean_rouge1([each.text for each in summaries], references, route.target, xlsum)
        logger.info(f"valid ROUGE-1 {score:.1f} {described(way.pivot, main)}")
        return score

    return model_of(max(ways, key=rouge1))


def described(pivot: str | None, route: Route) -> str:
    if pivot is None:
        return "in one step"
    summarizing = f"summarizing in {english_name(pivot)}"
    if pivot == route.source:
        return f"by {summarizing}, and then translating"
    return f"by translating, and then {summarizing}"


def _two_steps(main: Route, trained: Checkpoint, known: list[Route]) -> Iterator[list[Route]]:
    """The summaries must be those of this run. The translation may be older."""
    translation = Route("mt", main.source, main.target)
    if main.objective == "cls" and translation in (*trained.task.routes, *known):
        for lang in main[1:]:
            if Route("ms", lang, lang) in trained.task.routes:
                yield [Route("ms", lang, lang), translation]
