"""All the files of a report, made before any is written."""

import json
from collections.abc import Iterable, Iterator

from fairseq_mixlingual.evaluation.report import systems
from fairseq_mixlingual.evaluation.report.examples import examples
from fairseq_mixlingual.evaluation.report.latex import latex
from fairseq_mixlingual.evaluation.report.logs import Log, Losses
from fairseq_mixlingual.evaluation.report.markdown import markdown
from fairseq_mixlingual.evaluation.report.page import Plot, html_plots, html_tables, page
from fairseq_mixlingual.evaluation.report.plots import loss_plot, low_resource_plot, styles_of
from fairseq_mixlingual.evaluation.report.runs import Run
from fairseq_mixlingual.evaluation.report.scores import Row, score_direction
from fairseq_mixlingual.evaluation.report.tables import method, tables_of

_FULL_LABEL = "All objectives"


def report_files(run: Run) -> dict[str, str]:
    """The text of each file, by name. What has not run yet has no table or plot."""
    scored = [score_direction(direction) for direction in run.directions]
    rows = [each.row for results in scored for each in results]
    tables = [table for results in scored for table in tables_of([each.row for each in results])]
    plots = dict(_plots(run, rows))

    files = {"results.json": json.dumps(rows, indent=2, ensure_ascii=False) + "\n"}
    sections: dict[str, Iterable[str]] = {}
    if tables:
        files["tables.md"] = markdown(tables, method(rows))
        files["tables.tex"] = latex(tables, method(rows))
        sections["Tables"] = html_tables(tables, method(rows))
    if plots:
        files |= {name: plot.svg for name, plot in plots.items()}
        sections["Plots"] = html_plots(plots.values())
    for direction, results in zip(run.directions, scored, strict=True):
        sections[f"Examples, {direction.name}"] = examples(direction, results)
    return files | {"index.html": page(sections)}


def _plots(run: Run, rows: list[Row]) -> Iterator[tuple[str, Plot]]:
    trained = [each.name for direction in run.directions for each in direction.systems if each.log]
    figure = [row for row in rows if systems.in_low_resource(row["system"])]
    # A pre-training looks like the system that is fine-tuned from it.
    ablated = [name for name in run.pretraining if name != systems.FULL]
    styles = styles_of([*trained, *ablated, *(row["system"] for row in figure)])
    styles[_FULL_LABEL] = styles[systems.PRETRAINED]
    pretraining = {_FULL_LABEL if k == systems.FULL else k: v for k, v in run.pretraining.items()}

    if figure:
        title = "ROUGE-1 by the number of fine-tuning pairs, with 95% intervals"
        yield "low-resource.svg", Plot(title, low_resource_plot(figure, styles))
    if curves := _by_objective(("", name, log) for name, log in pretraining.items()):
        yield "loss-pretraining.svg", Plot("Pre-training losses", loss_plot(curves, styles))
    for direction in run.directions:
        logs = ((f", {each.pairs:,} pairs", each.name, each.log) for each in direction.systems)
        if curves := _by_objective(logs):
            title = f"Fine-tuning losses, {direction.name}"
            yield f"loss-{direction.name}.svg", Plot(title, loss_plot(curves, styles))


def _by_objective(logs: Iterable[tuple[str, str, Log]]) -> dict[str, dict[str, Losses]]:
    """Each panel's curves, from (the end of a panel's title, a run's name, its log)."""
    curves = [(key, ending, name, log[key]) for ending, name, log in logs for key in log]
    panels: dict[str, dict[str, Losses]] = {}
    for objective, ending, name, losses in sorted(curves, key=lambda curve: curve[0]):
        panels.setdefault(objective.upper() + ending, {})[name] = losses
    return panels
