"""`translate-corpus`, step by step: check, translate in chunks, filter, write the folder."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evidence.evidence import supported_share
from fairseq_mixlingual.evidence.examining import Examiner
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.locks import locked
from fairseq_mixlingual.files.output import to_json
from fairseq_mixlingual.files.overwriting import check_outputs
from fairseq_mixlingual.files.progress import progress_bar
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.pipeline.translating import Translator
from fairseq_mixlingual.preparation.manifest import Entry
from fairseq_mixlingual.preparation.source import Row, Source
from fairseq_mixlingual.text.languages import match_language
from fairseq_mixlingual.text.sentences import join_sentences
from fairseq_mixlingual.training.corpora import FIELDS, check_languages, rows_of
from fairseq_mixlingual.training.translation.journal import Journal
from fairseq_mixlingual.training.translation.round_trip import (
    RoundTrip,
    RoundTripFilter,
    round_trips,
)
from fairseq_mixlingual.training.translation.translators import Translators

logger = logging.getLogger(__name__)

REPLIES = ".replies"  # those of an endpoint, until the journal has them all
SIDES = ("article", "summary")
PAIRS, REJECTED, REPORT, MANIFEST = "pairs.jsonl", "rejected.jsonl", "report.json", "corpora.yaml"
JOURNAL = ".translations"
REASONS = {
    "empty": "had an empty side",
    "incomplete": "lost a sentence, a number or a character in translation",
    "untranslated": "came out in the wrong language",
    "round_trip": "failed the round trip",
    "unsupported": "had too few sentences that the article supports",
}


@dataclass(frozen=True)
class Translation:
    """Summaries in `lang`, one side of which is to be in `into`."""

    source: Source
    lang: str
    into: str
    side: str
    translators: Translators
    min_rouge1: float = 45
    min_rouge2: float = 20
    chunk_size: int = 100_000  # characters
    min_supported: float = 0  # percent of a summary's sentences
    examiner: Examiner = field(default_factory=Examiner)

    @property
    def langs(self) -> tuple[str, str]:
        return (self.lang, self.into) if self.side == "summary" else (self.into, self.lang)

    def entry(self, folder: Path, name: str) -> Entry:
        """The pairs that `write_translation` has written."""
        pairs = Source(((folder / PAIRS,),), FIELDS)
        return Entry("summaries", self.langs, name, 1.0, {"train": pairs}, machine_made=True)


def write_translation(job: Translation, folder: Path, progress: bool) -> dict[str, Any]:
    """Write the folder and return its report. Called again, it translates only what is left."""
    judge = RoundTripFilter(Rouge(job.lang), job.into, job.min_rouge1, job.min_rouge2)
    total = _check(job, folder)
    request = {
        "data": job.source.fingerprint,
        "languages": list(job.langs),
        "--side": job.side,
        **job.translators.settings(),
        "--chunk-size": job.chunk_size,
    }
    models: dict[TextModel, None] = {}

    @cache
    def translators() -> tuple[Translator, Translator | None]:
        opened = job.translators.open(job.lang, job.into)
        models.update({each.step.model: None for each in opened if each})
        for model in models:
            model.keep_replies(folder / REPLIES)
        return opened

    if job.min_supported:
        job.examiner.load(*job.langs)
    if not (folder / JOURNAL).exists():
        translators()  # a refusal leaves no folder behind
    counts: Counter[str | None] = Counter()
    with locked(folder / ".lock"):
        translated = _translated(job, Journal(folder / JOURNAL, request), translators)
        with (
            closing(translated),
            atomic_write(folder / PAIRS) as pairs,
            atomic_write(folder / REJECTED) as rejected,
            progress_bar("translating", total, progress, unit=" pairs") as bar,
        ):
            for number, (row, sentences) in enumerate(translated, 1):
                fault = judge.fault(sentences) if sentences else "empty"
                pair = list(row)
                pair[SIDES.index(job.side)] = join_sentences(
                    (each.translation for each in sentences), job.into
                )
                if not fault and not _is_supported(job, *pair):
                    fault = "unsupported"
                counts[fault] += 1
                if fault:
                    trips = [each._asdict() for each in sentences]
                    record = {"row": number, "reason": fault, "sentences": trips}
                else:
                    record = {**dict(zip(FIELDS, pair, strict=True)), "row": number}
                print(to_json(record), file=rejected if fault else pairs)
                bar.set_postfix_str(f"{counts[None] / number:.0%} kept", refresh=False)
                bar.update()
            (folder / REPORT).unlink(missing_ok=True)  # it must never describe other pairs
        (folder / REPLIES).unlink(missing_ok=True)
        for model in models:
            model.report()
        report = _report(job, counts)
        with atomic_write(folder / REPORT) as file:
            print(json.dumps(report, indent=1, ensure_ascii=False), file=file)
        if not report["kept"]:
            raise InputError(
                f"{describe(report)}; see {folder / REJECTED}, and check the translators and the "
                "languages, or lower --min-rouge1 and --min-rouge2"
            )
        _write_manifest(job, folder / MANIFEST)
    return report


def describe(report: dict[str, Any]) -> str:
    lost = [f"{count:,} {REASONS[name]}" for name, count in report["rejected"].items() if count]
    kept = f"kept {report['kept']:,} of {report['rows']:,} pairs"
    return ", ".join([f"{kept} ({report['kept'] / report['rows']:.1%})", *lost])


def _is_supported(job: Translation, article: str, summary: str) -> bool:
    if not job.min_supported:
        return True
    (evidence,) = job.examiner.of_summaries([article], [summary], job.langs[1], job.langs[0])
    return 100 * supported_share(evidence) >= job.min_supported


def _check(job: Translation, folder: Path) -> int:
    """Read the whole input, so that a bad line stops us before any work, and count its rows."""
    if match_language(job.into, [job.lang]):
        raise InputError(f"the corpus is in {job.lang} already; give --into another language")
    if job.chunk_size < 1:
        raise InputError(f"--chunk-size must be at least 1, not {job.chunk_size}")
    if not (job.min_supported == 0 or 1 < job.min_supported <= 100):
        raise InputError(f"--min-supported is a percentage, such as 100, not {job.min_supported}")
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / JOURNAL).exists()):
        raise InputError(f"{folder} holds something other than translations; name a new folder")
    inputs = [job.translators.forward, job.translators.back_name, *chain(*job.source.files)]
    check_outputs(inputs, [folder / name for name in (PAIRS, REJECTED, REPORT)])
    check_languages(job.source, next(job.source.batches())[1], [job.lang] * 2, job.langs)
    return sum(len(rows) for _, rows in job.source.batches())


def _translated(
    job: Translation,
    journal: Journal,
    translators: Callable[[], tuple[Translator, Translator | None]],
) -> Generator[tuple[Row, list[RoundTrip]], None, None]:
    """Each row with the sentences of its translated side, of which an empty pair has none."""
    side = SIDES.index(job.side)
    chunks = _chunks(rows_of(job.source), side, job.chunk_size)
    for done in journal.finished():
        yield from zip(next(chunks), done, strict=True)
    for rows in chunks:
        texts = [row[side] if all(map(str.strip, row)) else "" for row in rows]
        done = round_trips(texts, *translators())
        journal.append(done)
        yield from zip(rows, done, strict=True)


def _chunks(rows: Iterable[Row], side: int, size: int) -> Iterator[list[Row]]:
    """The text alone decides the cuts, so a run that goes on makes the same batches."""
    chunk, filled = [], 0
    for row in rows:
        chunk.append(row)
        filled += len(row[side]) + len(row[1 - side]) // 100 + 1  # the other side takes memory
        if filled >= size:
            yield chunk
            chunk, filled = [], 0
    if chunk:
        yield chunk


def _report(job: Translation, counts: Counter[str | None]) -> dict[str, Any]:
    back = job.translators.back_name
    return {
        "source_lang": job.langs[0],
        "target_lang": job.langs[1],
        "side": job.side,
        "translator": job.translators.forward,
        "back_translator": back,
        "min_rouge1": job.min_rouge1 if back else None,
        "min_rouge2": job.min_rouge2 if back else None,
        "min_supported": job.min_supported,
        "rows": counts.total(),
        "kept": counts[None],
        "rejected": {reason: counts[reason] for reason in REASONS},
    }


def _write_manifest(job: Translation, path: Path) -> None:
    if path.exists():  # the user may have added to it
        return
    entry = {"name": "translated", "kind": "summaries", "langs": list(job.langs)}
    entry |= {"train": PAIRS, "fields": list(FIELDS)}
    contents = {"languages": list(job.langs), "corpora": [{**entry, "machine_made": True}]}
    with atomic_write(path) as file:
        yaml.safe_dump(contents, file, sort_keys=False, default_flow_style=None)
