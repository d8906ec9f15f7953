"""A run's model on its test set, beside what it has to beat."""

import json
from dataclasses import replace
from itertools import islice

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.evaluation.baselines.constant import best_reference
from fairseq_mixlingual.evaluation.baselines.lead import best_word_count, lead_words
from fairseq_mixlingual.evaluation.report.comparison import write_report
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.score import score
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.generation.torch_engine import TorchEngine
from fairseq_mixlingual.objectives.routes import ANY, generating_routes
from fairseq_mixlingual.pipeline.job import summarize_all
from fairseq_mixlingual.pipeline.local_model import LocalModel
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.training.corpora import as_json, rows_of
from fairseq_mixlingual.training.run_folder import RunFolder
from fairseq_mixlingual.vocabulary.framing import Route

SAMPLE = 10_000  # of the train and valid pairs, to fit the baselines to
MACHINE_MADE = (
    "The test pairs are machine-made, so these scores cannot be compared with published ones."
)


def score_run(
    run: RunFolder, manifest: Manifest, route: Route, device: str | None, progress: bool
) -> None:
    """Write the outputs, scores.json and report.html."""
    pairs, rows = manifest.entries[0], {}
    machine_made = (pairs, "test") in manifest.machine_references()
    for split, source in pairs.sources.items():
        whole = (row for row in rows_of(source) if all(map(str.strip, row)))
        rows[split] = list(whole if split == "test" else islice(whole, SAMPLE))
    articles, references = map(list, zip(*rows["test"], strict=True))
    model, rouge = Checkpoint(run / "model.pt"), Rouge(route.target)

    def outputs_of(checkpoint: Checkpoint, objective: str) -> list[str]:
        search = {
            name: model.task.search[name] for name in ("beam", "max_len", "no_repeat_ngram_size")
        }
        request = Request(objective, route.source, route.target, search, raw=objective == "mt")
        engine, positions = TorchEngine(checkpoint, device), model.task.max_source_positions
        engine.task = replace(engine.task, max_source_positions=positions)  # both read as much
        pipeline = Pipeline(LocalModel(str(checkpoint.path), engine), request)
        return [summary.text for summary in summarize_all(pipeline, articles, progress)]

    outputs = {"model": outputs_of(model, route.objective)}
    if (run / "start.pt").exists():
        start = Checkpoint(run / "start.pt")
        if objective := _untuned_objective(start, route):
            outputs["untuned"] = outputs_of(start, objective)
    valid_articles, valid_references = zip(*rows["valid"], strict=True)
    words = best_word_count(valid_articles, valid_references, rouge)
    outputs["lead"] = [lead_words(article, words) for article in articles]
    constant = best_reference([summary for _, summary in rows["train"]], rouge)
    outputs["constant"] = [" ".join(constant.split())] * len(articles)

    (run / "outputs").mkdir(exist_ok=True)
    files = {"test.jsonl": list(map(as_json, rows["test"]))}
    files |= {
        f"outputs/{name}.txt": [f"{text}\n" for text in each] for name, each in outputs.items()
    }
    for name, lines in files.items():
        with atomic_write(run / name) as file:
            file.writelines(lines)
    languages = {"source_lang": route.source, "target_lang": route.target}
    write_report(
        run / "report.html",
        articles=articles,
        references=references,
        outputs=outputs,
        logs=[run / "train.log"],
        caveat=MACHINE_MADE if machine_made else None,
        **languages,
    )
    systems = {name: score(texts, references, route.target) for name, texts in outputs.items()}
    with atomic_write(run / "scores.json") as file:  # the last, since it marks the run as finished
        scores = {**languages, "machine_made_test": machine_made, "systems": systems}
        json.dump(scores, file, indent=1)


def _untuned_objective(start: Checkpoint, route: Route) -> str | None:
    """The nearest thing to the task that the starting model was trained on, if any."""
    own = start.task.vocabulary.conventions
    if own and own.uses_codes and not match_language(route.target, own.codes):
        return None
    for known in generating_routes(start.task.routes):
        fits = all(
            theirs == ANY or match_language(ours, [theirs])
            for ours, theirs in zip(route[1:], known[1:], strict=True)
        )
        if fits and (known.objective == "ms") == (route.objective == "ms"):
            return known.objective
    return None
