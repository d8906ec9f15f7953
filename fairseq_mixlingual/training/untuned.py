"""The best that the starting model does without training, as the valid pairs show."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from statistics import fmean, median
from typing import Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.baselines.lead import lead_sentences
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.xlsum import XLSumRouge
from fairseq_mixlingual.pipeline.job import summarize_all
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import trained_step
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.text.sentences import split_sentences
from fairseq_mixlingual.vocabulary.framing import Route

CHOOSING_ROWS = 40


class Method(NamedTuple):
    description: str
    pipeline: Pipeline
    part_of: Callable[[str], str] = str  # of an article, what the model gets

    def outputs(self, articles: Sequence[str], progress: bool) -> list[str]:
        texts = list(map(self.part_of, articles))
        return [summary.text for summary in summarize_all(self.pipeline, texts, progress)]


def best_method(
    model: TextModel, route: Route, search: Mapping[str, Any], valid: Sequence[Row]
) -> Method | None:
    """`search` is the trained model's, whose limit on length suits the references."""
    articles, references = zip(*valid[:: max(1, len(valid) // CHOOSING_ROWS)], strict=True)
    methods = _methods(model, route, search, references)

    def rouge1(method: Method) -> float:
        return mean_rouge1(method.outputs(articles, progress=False), references, route.target)

    return max(methods, key=rouge1) if len(methods) > 1 else next(iter(methods), None)


def mean_rouge1(
    outputs: Sequence[str], references: Sequence[str], lang: str, xlsum: bool = False
) -> float:
    listed = [[each] for each in references]
    if xlsum:
        return fmean(
            line["f"] for line in XLSumRouge(lang).score_lines(outputs, listed)["xlsum_rouge1"]
        )
    return fmean(line["rouge1"].f for line in Rouge(lang).score_lines(outputs, listed))


def _methods(
    model: TextModel, route: Route, search: Mapping[str, Any], references: Sequence[str]
) -> list[Method]:
    methods, langs = [], (route.source, route.target)
    with suppress(InputError):  # it knows no way from the one language to a summary in the other
        methods.append(Method("summarizing", Pipeline(model, Request(None, *langs, search))))
    if route.objective == "cls" and trained_step(model, "mt", *langs):
        count = int(median(len(split_sentences(each, route.target)) for each in references))
        cut = {
            **search,
            "max_len": int(median(model.size(r, route.target) for r in references)) + 1,
        }
        methods += [
            Method(
                "translating the first " + ("sentence" if count == 1 else f"{count} sentences"),
                Pipeline(model, Request("mt", *langs)),
                lambda article: lead_sentences(article, count, route.source),
            ),
            Method(
                "translating the opening, cut at the length of a summary",
                Pipeline(model, Request("mt", *langs, cut, raw=True)),
                lambda article: lead_sentences(article, count + 1, route.source),
            ),
        ]
    return methods
