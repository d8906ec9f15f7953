"""`train --teacher`: another model writes the summaries to learn."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report.comparison import Effort
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.locks import locked
from fairseq_mixlingual.files.output import to_json
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.stored import read_json, reporting_damage
from fairseq_mixlingual.files.versions import Format
from fairseq_mixlingual.models.gpu import release_gpu_memory
from fairseq_mixlingual.pipeline.job import Job
from fairseq_mixlingual.pipeline.opening import open_model
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.saved_summaries import SavedSummaries
from fairseq_mixlingual.pipeline.summary import Summary
from fairseq_mixlingual.preparation.manifest import Entry, Manifest
from fairseq_mixlingual.preparation.source import Source, find_files
from fairseq_mixlingual.training.arguments import Arguments
from fairseq_mixlingual.training.corpora import FEWEST_ARTICLES, FIELDS, check_languages, rows_of
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)

FORMAT = Format("labels")
PAIRS, REJECTED, REPORT, TEST = "pairs.jsonl", "rejected.jsonl", "report.json", "test.txt"


class Teacher:
    """It is opened only when it has work to do, so a run that goes on needs no endpoint."""

    def __init__(self, given: Arguments, route: Route, folder: Path, device: str | None) -> None:
        assert given.teacher
        self._given, self._route, self._folder, self._device = given, route, folder, device
        self._names = given.teacher, given.translator
        self.name = ", translated by ".join(filter(None, self._names))

    def with_labels(self, manifest: Manifest, before_labelling: Callable[[], object]) -> Manifest:
        """With the corpus that it has labelled. Called again, it labels only what is left."""
        articles = self._articles()
        request = {
            "data": articles.fingerprint,
            "languages": list(self._route[1:]),
            "--teacher": self._given.teacher,
            "--translator": self._given.translator,
        }
        if not self._has_labelled(request):
            total = self._checked_count(articles)
            self._pipeline  # noqa: B018 (a refusal leaves no folder behind)
            before_labelling()
            with locked(self._folder / ".lock"):
                self._label(articles, total, request)
            self.close()
        pairs = {"train": Source(((self._folder / PAIRS,),), FIELDS)}
        entry = Entry("summaries", self._route[1:], "model-labelled", 1.0, pairs, machine_made=True)
        return replace(manifest, entries=[*manifest.entries, entry])

    def summarize(self, articles: Sequence[str]) -> tuple[list[Summary], Effort]:
        """Test articles that it has not labelled."""
        saved = SavedSummaries(self._folder / TEST, self._pipeline, None)
        return timed(self._pipeline, articles, self._given.progress, saved)

    @property
    def labelling_effort(self) -> Effort:
        report = self._report()
        return Effort(100 * (1 - report["kept"] / report["rows"]), report["texts_a_second"])

    def close(self) -> None:
        vars(self).pop("_pipeline", None)
        release_gpu_memory()

    @cached_property
    def _pipeline(self) -> Pipeline:
        model, translator = (name and open_model(name, self._device) for name in self._names)
        assert model
        return Pipeline(model, Request(None, *self._route[1:], translator=translator or None))

    def _articles(self) -> Source:
        given = self._given
        if str(given.data) == "-" or given.data.is_fifo():
            raise InputError(f"{given.data}: the articles are read more than once; save them first")
        field = given.article_field or next(iter(given.fields), None)
        files = find_files(Path(), [str(given.data)], paired=False)
        reading = (field,) if field else (), given.format, given.encoding
        RecordFile(files[0][0], reading[1], reading[0], reading[2], "--field").open()
        return Source(files, *reading)

    def _checked_count(self, articles: Source) -> int:
        """Read them all, so that a bad line stops us before any is paid for."""
        route = self._route
        check_languages(articles, next(articles.batches())[1], [route.source], route[1:])
        if (total := sum(1 for _ in _numbered(articles))) < FEWEST_ARTICLES:
            raise InputError(
                f"{self._given.data} has {total} articles; training, validating and testing need "
                f"at least {FEWEST_ARTICLES}"
            )
        return total

    def _report(self) -> dict[str, Any]:
        path = self._folder / REPORT
        with reporting_damage(f"{path} is damaged; delete it, and run this again"):
            report = FORMAT.read(read_json(path), path)
            return {name: report[name] for name in ("request", "rows", "kept", "texts_a_second")}

    def _has_labelled(self, request: dict[str, Any]) -> bool:
        if not ((self._folder / REPORT).exists() and (self._folder / PAIRS).exists()):
            return False
        earlier = self._report()["request"]
        if changed := [name for name, value in request.items() if earlier.get(name) != value]:
            raise InputError(
                f"{self._folder} was labelled with other {changed[0]}; repeat its command to go "
                "on, or name a new folder"
            )
        return True

    def _label(self, articles: Source, total: int, request: dict[str, Any]) -> None:
        """A summary with any problem is left out, even one that a reader would have been given."""
        folder, rows = self._folder, _numbered(articles)
        saved, counts = SavedSummaries(folder / PAIRS, self._pipeline, None), Counter[str]()
        with (
            Job(self._pipeline, total, self._given.progress, saved) as job,
            atomic_write(folder / PAIRS) as pairs,
            atomic_write(folder / REJECTED) as rejected,
        ):
            while chunk := list(islice(rows, job.chunk_size)):
                for (row, article), summary in zip(chunk, job([a for _, a in chunk]), strict=True):
                    if summary.problems:
                        counts[summary.problems[0].kind] += 1
                        problems = list(map(asdict, summary.problems))
                        print(to_json({"row": row, "problems": problems}), file=rejected)
                    else:
                        pair = dict(zip(FIELDS, (article, summary.text), strict=True))
                        origin = {"row": row, "labelled_by": self.name, "pivot": summary.pivot}
                        print(to_json(pair | origin), file=pairs)

        kept = total - counts.total()
        outcome = f"{kept:,} of {self.name}'s {total:,} summaries pass the checks"
        if kept < FEWEST_ARTICLES:
            raise InputError(f"only {outcome}; see {folder / REJECTED}, and name another --teacher")
        report = {"format": FORMAT.version, "request": request, "model": self._pipeline.identity}
        report |= {"rows": total, "kept": kept, "rejected": counts, "texts_a_second": _rate(job)}
        with atomic_write(folder / REPORT) as file:
            json.dump(report, file, indent=1, ensure_ascii=False)
        saved.remove()
        logger.info(f"{outcome}, and are kept as model-labelled pairs in {folder / PAIRS}")


def timed(
    pipeline: Pipeline, articles: Sequence[str], progress: bool, saved: SavedSummaries | None = None
) -> tuple[list[Summary], Effort]:
    with Job(pipeline, len(articles), progress, saved) as job:
        summaries = job.in_chunks(articles)
    faulty = sum(bool(summary.problems) for summary in summaries)
    return summaries, Effort(100 * faulty / len(summaries), _rate(job))


def _rate(job: Job) -> float | None:
    return job.summarized / job.seconds if job.summarized else None


def _numbered(articles: Source) -> Iterator[tuple[int, str]]:
    return ((row, text) for row, (text,) in enumerate(rows_of(articles), 1) if text.strip())
