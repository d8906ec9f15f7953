"""`train --translator`: a run's summaries in one language become further pairs."""

import logging
from dataclasses import replace
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.gpu import release_gpu_memory
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.training.translation.corpus import Translation, describe, write_translation
from fairseq_mixlingual.training.translation.translators import Translators
from fairseq_mixlingual.vocabulary.framing import Route

logger = logging.getLogger(__name__)


def translations(manifest: Manifest, route: Route, translators: Translators) -> list[Translation]:
    """One for each corpus of training summaries within either of the route's languages."""
    if route.source == route.target:
        raise InputError("--translator needs two languages; leave it out")
    sides = {route.source: (route.target, "summary"), route.target: (route.source, "article")}
    jobs = [
        Translation(entry.sources["train"], lang, *sides[lang], translators)
        for entry in manifest.entries
        if entry.kind == "summaries" and "train" in entry.sources
        for lang in sides
        if entry.langs == (lang, lang)
    ]
    if not jobs:
        raise InputError(
            f"--translator needs summaries within {route.source} or {route.target}; "
            "give them with --summaries, or name the table's one language with --data-lang"
        )
    return jobs


def with_translated(
    manifest: Manifest, jobs: list[Translation], folder: Path, progress: bool
) -> Manifest:
    entries = list(manifest.entries)
    for number, job in enumerate(jobs, 1):
        report = write_translation(job, folder / str(number), progress)
        logger.info(f"{job.source.files[0][0]}, translated into {job.into}: {describe(report)}")
        entries.append(job.entry(folder / str(number), f"machine-made-{number}"))
    release_gpu_memory()  # fairseq-train needs what the translators had
    return replace(manifest, entries=entries)
