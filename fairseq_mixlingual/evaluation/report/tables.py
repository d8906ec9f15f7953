"""Tables of ROUGE with intervals, whatever they are written in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fairseq_mixlingual.evaluation.scoring.results import Lines, averages, comparison

Row = dict[str, Any]

METRICS = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
}
XLSUM_METRICS = {f"xlsum_{name}": METRICS[name] for name in ("rouge1", "rouge2", "rougeL")}
SIGNIFICANCE_LEVEL = 0.05


class Estimate(NamedTuple):
    value: str
    low: str
    high: str
    significant: bool
    best: bool = False


Cell = str | Estimate


class Table(NamedTuple):
    title: str
    header: list[str]
    groups: list[list[list[Cell]]]  # of rows; each group has a best of its own
    label_columns: int  # they come before the numbers


def rouge_row(lines: Lines, main_lines: Lines | None) -> Row:
    """The numbers of `mixlingual score`, with the main system as its --compare."""
    means = averages(lines)
    return {
        **{name: means[name]["f"] for name in METRICS},
        "intervals": means["intervals"],
        "comparison": comparison(lines, main_lines) if main_lines else None,
    }


def rouge_table(
    title: str,
    label_header: list[str],
    groups: list[list[tuple[list[str], Row]]],
    main: str,
    metrics: dict[str, str] = METRICS,
) -> Table:
    """Each group is a list of (labels, row). `main` names the system of the rows' comparisons."""
    cells: list[list[list[Cell]]] = []
    for group in groups:
        best = {name: max(row[name] for _, row in group) for name in metrics}
        cells.append([[*labels, *_estimates(row, best)] for labels, row in group])
    header = [*label_header, *metrics.values(), f"ROUGE-1 vs {main}"]
    return Table(title, header, cells, len(label_header))


def table_note(bold: str, compared_with: str) -> str:
    return (
        "F scores with 95% bootstrap intervals over the test lines; they leave out the variation "
        "between training runs. ROUGE-L is over the whole summary and ROUGE-Lsum is summary-level. "
        f"Bold is {bold}. A dagger marks a difference from {compared_with} with "
        f"p < {SIGNIFICANCE_LEVEL} (two-sided paired randomization, not corrected for the number "
        "of tests)."
    )


def _estimates(row: Row, best: dict[str, float]) -> Iterator[Cell]:
    tests = row["comparison"]
    for name in best:
        value, low, high = (f"{number:.1f}" for number in (row[name], *row["intervals"][name]))
        significant = bool(tests) and tests[name]["p_value"] < SIGNIFICANCE_LEVEL
        yield Estimate(value, low, high, significant, value == f"{best[name]:.1f}")
    if tests:
        test = tests[next(iter(best))]
        value, low, high = (f"{number:+.1f}" for number in (test["difference"], *test["interval"]))
        yield Estimate(value, low, high, test["p_value"] < SIGNIFICANCE_LEVEL)
    else:
        yield ""
