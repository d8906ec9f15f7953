"""A run's model on its test set, beside what it has to beat, and the verdict on it."""

import json
import logging
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.engines.torch_engine import TorchEngine
from fairseq_mixlingual.evaluation.baselines.constant import best_reference
from fairseq_mixlingual.evaluation.baselines.lead import best_word_count, lead_words
from fairseq_mixlingual.evaluation.baselines.nearest import nearest_summaries
from fairseq_mixlingual.evaluation.report.comparison import TestSet, compare
from fairseq_mixlingual.evaluation.report.comparison_page import write_report
from fairseq_mixlingual.evaluation.report.inputs import logs_in
from fairseq_mixlingual.evaluation.report.verdict import LONGER, judge
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.pipeline.local_model import LocalModel
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.source import Row, Source
from fairseq_mixlingual.training.arguments import Arguments
from fairseq_mixlingual.training.corpora import as_json, route_of, rows_of
from fairseq_mixlingual.training.recipe import Recipe
from fairseq_mixlingual.training.route_choice import described
from fairseq_mixlingual.training.run_folder import RunFolder
from fairseq_mixlingual.training.teaching import Teacher, timed
from fairseq_mixlingual.training.untuned import best_method

logger = logging.getLogger(__name__)

SAMPLE = 10_000  # of the train and valid pairs, to fit the baselines to
NEAREST_SAMPLE = 200_000


def score_run(
    run: RunFolder,
    manifest: Manifest,
    recipe: Recipe,
    given: Arguments,
    machine_made: bool,
    teacher: Teacher | None,
    device: str | None,
) -> None:
    """Write the outputs, report.html and scores.json."""
    route, sources, progress = route_of(manifest), manifest.entries[0].sources, given.progress
    test, valid = _pairs(sources["test"], None), _pairs(sources["valid"], SAMPLE)
    articles, references = map(list, zip(*test, strict=True))

    model = _open(run / "model.pt", device)
    way = described(model.pivot, model.routes[0])
    summaries, effort = timed(Pipeline(model, Request(None, *route[1:])), articles, progress)
    withheld = Counter(each.problems[0].kind for each in summaries if each.is_withheld)
    outputs, efforts = {"model": [summary.text for summary in summaries]}, {}
    del model

    if teacher and machine_made:  # the references are its own summaries
        outputs["teacher"], efforts = references, {"teacher": teacher.labelling_effort}
    elif teacher:
        taught, efforts["teacher"] = teacher.summarize(articles)
        outputs["teacher"] = [summary.text for summary in taught]
        teacher.close()

    description = None
    # A start that has lost decoder layers writes only noise, and takes long over it.
    if (run / "start.pt").exists() and not given.decoder_layers:
        if method := best_method(_open(run / "start.pt", device), route, recipe.search, valid):
            logger.info(f"without training, the starting model does best by {method.description}")
            outputs["untuned"], description = method.outputs(articles, progress), method.description
    elif (run / "outputs/untuned.txt").exists():  # a finished run is being scored again
        outputs["untuned"] = list(read_lines(run / "outputs/untuned.txt"))
    outputs |= _baselines(articles, manifest, valid)

    (run / "outputs").mkdir(exist_ok=True)
    files = {
        f"outputs/{name}.txt": [f"{text}\n" for text in each] for name, each in outputs.items()
    }
    for name, lines in (files | {"test.jsonl": list(map(as_json, test))}).items():
        with atomic_write(run / name) as file:
            file.writelines(lines)

    texts = TestSet(articles, references, route.source, route.target, outputs, (), machine_made)
    found = compare(texts, given.xlsum)
    own, advice = found.diagnostics["model"], recipe.shortfall or LONGER
    verdict = judge(found.systems, own, found.references, route.target, withheld, advice)
    found = replace(found, verdict=verdict)
    if teacher:
        found = replace(found, teacher=teacher.name, efforts={"model": effort, **efforts})
    write_report(run / "report.html", found, texts, logs_in(run.path))
    with atomic_write(run / "scores.json") as file:  # the last, since it marks the run as finished
        json.dump(
            {**found.to_record(), "method": way, "untuned_method": description}, file, indent=1
        )


def _open(path: Path, device: str | None) -> LocalModel:
    return LocalModel(str(path), TorchEngine.of(Checkpoint(path), device))


def _pairs(source: Source, most: int | None) -> list[Row]:
    return list(islice((row for row in rows_of(source) if all(map(str.strip, row))), most))


def _baselines(articles: list[str], manifest: Manifest, valid: list[Row]) -> dict[str, list[str]]:
    """Those that need no model. Without training pairs, the constant is a valid summary."""
    source_lang, target_lang = manifest.entries[0].langs
    train = manifest.entries[0].sources.get("train")
    rouge = Rouge(target_lang)
    valid_articles, valid_references = zip(*valid, strict=True)
    words = best_word_count(valid_articles, valid_references, rouge)
    known = _pairs(train, SAMPLE) if train else valid
    constant = best_reference([summary for _, summary in known], rouge)
    outputs = {
        "lead": [lead_words(article, words) for article in articles],
        "constant": [" ".join(constant.split())] * len(articles),
    }
    if train:
        pairs = islice(rows_of(train), NEAREST_SAMPLE)
        outputs["nearest"] = nearest_summaries(articles, pairs, source_lang)
    return outputs
