"""One page that compares systems on a test set, and shows how they were trained."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report.diagnostics import diagnose
from fairseq_mixlingual.evaluation.report.page import NO_PLOTS, can_plot, printable, render
from fairseq_mixlingual.evaluation.report.tables import (
    SIGNIFICANCE_LEVEL,
    Row,
    rouge_row,
    rouge_table,
    table_note,
)
from fairseq_mixlingual.evaluation.report.training import read_logs, training_of, training_plot
from fairseq_mixlingual.evaluation.scoring.results import Lines
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.text.identification import wrong_language
from fairseq_mixlingual.text.languages import english_name

logger = logging.getLogger(__name__)

CASES = 10  # of the worst, and as many of the best


class System(NamedTuple):
    name: str
    outputs: Sequence[str]
    lines: Lines
    row: Row
    wrong_language: set[int] | None


def write_report(
    path: str | Path,
    *,
    articles: Sequence[str] | None,
    references: Sequence[str],
    source_lang: str | None,
    target_lang: str,
    outputs: Mapping[str, Sequence[str]],
    logs: Sequence[str | Path] = (),
    caveat: str | None = None,
) -> None:
    """Write a page that needs no other file.

    `outputs` has each system's texts by its name, and the others are compared with the first.
    `logs` are files of `fairseq-train --log-format json`. A `caveat` follows the lead.
    """
    if not references or not outputs:
        raise InputError("a report needs at least one reference, and one system's outputs")
    paired = {f"outputs of {name!r}": texts for name, texts in outputs.items()}
    for what, texts in (paired if articles is None else {"articles": articles, **paired}).items():
        if len(texts) != len(references):
            raise InputError(
                f"there are {len(texts):,} {what} but {len(references):,} references; "
                "they must pair one by one"
            )
    comparison = _comparison(articles, references, source_lang, target_lang, outputs)
    _write(path, {**comparison, "caveat": caveat}, logs)


def write_training_report(path: str | Path, logs: Sequence[str | Path]) -> None:
    """The same page, for a run that has no outputs."""
    _write(path, {"heading": "Training report", "systems": []}, logs)


def _write(path: str | Path, comparison: dict[str, Any], log_paths: Sequence[str | Path]) -> None:
    logs = read_logs(list(map(Path, log_paths)))
    if logs and not can_plot():
        logger.warning(NO_PLOTS)
    page = render(
        "comparison.html",
        **comparison,
        trainings=[training_of(name, log) for name, log in logs.items()],
        plot=training_plot(logs) if logs and can_plot() else None,
        no_plots=NO_PLOTS,
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        file.write(page)


def _comparison(
    articles: Sequence[str] | None,
    references: Sequence[str],
    source_lang: str | None,
    target_lang: str,
    outputs: Mapping[str, Sequence[str]],
) -> dict[str, Any]:
    rouge = Rouge(target_lang)
    systems: list[System] = []
    for name, texts in outputs.items():
        lines = rouge.score_lines(texts, [[reference] for reference in references])
        row = rouge_row(lines, systems[0].lines if systems else None)
        systems.append(
            System(printable(name), texts, lines, row, wrong_language(texts, target_lang))
        )
    main = systems[0]

    diagnostics = [(s.name, diagnose(s.outputs, articles, s.wrong_language)) for s in systems]
    ranked = sorted(range(len(references)), key=lambda index: main.lines[index]["rouge1"].f)
    worst_count = min(CASES, (len(ranked) + 1) // 2)
    return {
        "heading": _heading(source_lang, target_lang),
        "articles": articles,
        "references": references,
        "source_lang": source_lang,
        "target_lang": target_lang,
        "systems": systems,
        "table": rouge_table("", ["System"], [[([s.name], s.row) for s in systems]], main.name),
        "note": table_note("a column's best", main.name),
        "signature": f"refs:1|{rouge.signature}",
        "verdicts": _verdicts(systems[1:]),
        "diagnostics": diagnostics,
        "reference_diagnostics": diagnose(
            references, articles, wrong_language(references, target_lang)
        ),
        "cases": {"Worst": ranked[:worst_count], "Best": ranked[worst_count:][::-1][:CASES]},
    }


def _heading(source_lang: str | None, target_lang: str) -> str:
    source, target = english_name(source_lang or target_lang), english_name(target_lang)
    return f"Summaries in {target}" if source == target else f"Summaries from {source} to {target}"


def _verdicts(others: list[System]) -> dict[str, list[str]]:
    """The other systems' names, by how the main one's ROUGE-1 stands against theirs."""
    verdicts: dict[str, list[str]] = {}
    for system in others:
        test = system.row["comparison"]["rouge1"]
        verdict = "below" if test["difference"] > 0 else "above"
        if test["p_value"] >= SIGNIFICANCE_LEVEL:
            verdict = "not significantly different from"
        verdicts.setdefault(verdict, []).append(system.name)
    return verdicts
