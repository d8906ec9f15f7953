"""All the files of a report, made before any is written."""

import json
import logging

from fairseq_mixlingual.evaluation.report.experiments import systems
from fairseq_mixlingual.evaluation.report.experiments.folder import Experiments
from fairseq_mixlingual.evaluation.report.experiments.scores import score_direction
from fairseq_mixlingual.evaluation.report.experiments.tables import NOTE, signatures_of, tables_of
from fairseq_mixlingual.evaluation.report.latex import latex
from fairseq_mixlingual.evaluation.report.markdown import markdown
from fairseq_mixlingual.evaluation.report.page import NO_PLOTS, Plot, can_plot, render
from fairseq_mixlingual.evaluation.report.tables import Row

logger = logging.getLogger(__name__)


def report_files(experiments: Experiments) -> dict[str, str]:
    """The text of each file, by name. What has not run yet has no table or plot."""
    scored = [score_direction(direction) for direction in experiments.directions]
    rows = [each.row for results in scored for each in results]
    tables = [table for results in scored for table in tables_of([each.row for each in results])]
    plots, signatures = _plots(experiments, rows), signatures_of(rows)

    files = {"results.json": json.dumps(rows, indent=2, ensure_ascii=False) + "\n"}
    if tables:
        files["tables.md"] = markdown(tables, NOTE, signatures)
        files["tables.tex"] = latex(tables, NOTE, signatures)
    files |= {name: plot.svg for name, plot in plots.items()}
    files["index.html"] = render(
        "experiments.html",
        tables=tables,
        note=NOTE,
        signatures=signatures,
        plots=list(plots.values()),
        no_plots=None if can_plot() else NO_PLOTS,
        directions=list(zip(experiments.directions, scored, strict=True)),
        label=systems.label,
    )
    return files


def _plots(experiments: Experiments, rows: list[Row]) -> dict[str, Plot]:
    if not can_plot():
        logger.warning(NO_PLOTS)
        return {}
    from fairseq_mixlingual.evaluation.report.experiments.plots import plots_of

    return dict(plots_of(experiments, rows))
