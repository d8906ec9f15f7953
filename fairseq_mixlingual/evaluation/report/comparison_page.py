"""One page that compares systems on a test set, and shows how they were trained."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report import comparison_tables as tables
from fairseq_mixlingual.evaluation.report.comparison import Comparison, TestSet
from fairseq_mixlingual.evaluation.report.page import NO_PLOTS, can_plot, render
from fairseq_mixlingual.evaluation.report.tables import SIGNIFICANCE_LEVEL
from fairseq_mixlingual.evaluation.report.training import read_logs, training_of, training_plot
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.pages import printable
from fairseq_mixlingual.text.identification import wrong_language

logger = logging.getLogger(__name__)

CASES = 10  # of the worst, and as many of the best


class SystemOutputs(NamedTuple):
    name: str
    outputs: Sequence[str]
    result: dict[str, Any]
    rouge1: list[float]  # of each line
    wrong_language: set[int] | None


def write_report(
    path: Path, comparison: Comparison, test: TestSet, logs: Sequence[Path] = ()
) -> None:
    """Write a page that needs no other file, or the table alone to a .md or a .tex file.

    `logs` are files of `fairseq-train --log-format json`.
    """
    if (suffix := path.suffix.lower()) in tables.PRINTERS:
        _write(path, tables.as_document(comparison, suffix))
    else:
        _write(path, _page(_values(comparison, test), logs))


def write_training_report(path: Path, logs: Sequence[Path]) -> None:
    """The same page, for a run that has no outputs."""
    if path.suffix.lower() in tables.PRINTERS:
        raise InputError(f"there are no outputs for a table in {path}; name an .html file")
    _write(path, _page({"heading": "Training report", "systems": []}, logs))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(text)


def _page(values: dict[str, Any], log_paths: Sequence[Path]) -> str:
    logs = read_logs(log_paths)
    if logs and not can_plot():
        logger.warning(NO_PLOTS)
    return render(
        "comparison.html",
        **values,
        trainings=[training_of(name, log) for name, log in logs.items()],
        plot=training_plot(logs) if logs and can_plot() else None,
        no_plots=NO_PLOTS,
    )


def _values(comparison: Comparison, test: TestSet) -> dict[str, Any]:
    systems = [
        SystemOutputs(
            printable(name),
            texts,
            comparison.systems[name],
            [line["f"] for line in comparison.line_scores[name]["rouge1"]],
            wrong_language(texts, test.target_lang),
        )
        for name, texts in test.outputs.items()
    ]
    ranked = sorted(range(len(test.references)), key=systems[0].rouge1.__getitem__)
    worst_count = min(CASES, (len(ranked) + 1) // 2)
    heading, verdict = tables.heading_of(comparison), comparison.verdict
    return {
        "heading": f"{heading}: the model is unusable"
        if verdict and not verdict.usable
        else heading,
        "verdict": verdict,
        "caveat": comparison.caveat,
        "articles": test.articles,
        "references": test.references,
        "source_lang": test.source_lang,
        "target_lang": test.target_lang,
        "systems": systems,
        "table": tables.table_of(comparison),
        "note": tables.note_of(comparison),
        "signature": tables.signature_of(comparison),
        "standings": _standings(comparison),
        "diagnostics": [(printable(name), each) for name, each in comparison.diagnostics.items()],
        "reference_diagnostics": comparison.references,
        "cases": {"Worst": ranked[:worst_count], "Best": ranked[worst_count:][::-1][:CASES]},
    }


def _standings(comparison: Comparison) -> dict[str, list[str]]:
    """The other systems' names, by how the main one's ROUGE-1 stands against theirs."""
    standings: dict[str, list[str]] = {}
    for name, tests in comparison.differences.items():
        standing = "below" if tests["rouge1"]["difference"] > 0 else "above"
        if tests["rouge1"]["p_value"] >= SIGNIFICANCE_LEVEL:
            standing = "not significantly different from"
        standings.setdefault(standing, []).append(printable(name))
    return standings
