"""What the tables hold, whatever they are written in."""

from collections.abc import Iterator
from typing import NamedTuple

from fairseq_mixlingual.evaluation.report import systems
from fairseq_mixlingual.evaluation.report.scores import Row

_METRICS = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
}
LEVEL = 0.05
NOTE = (
    "F scores with 95% bootstrap intervals over the test lines; they leave out the variation "
    "between training runs. ROUGE-L is over the whole summary and ROUGE-Lsum is summary-level. "
    "Bold is a table's best at that number of pairs. A dagger marks a difference from the "
    f"pre-trained model at the same number of pairs with p < {LEVEL} (two-sided paired "
    "randomization, not corrected for the number of tests)."
)


class Number(NamedTuple):
    value: str
    low: str
    high: str
    significant: bool
    best: bool = False


Cell = str | Number


class Table(NamedTuple):
    title: str
    header: list[str]
    groups: list[list[list[Cell]]]  # rows, in one group for each number of pairs
    labels: int  # how many columns come before the numbers


def tables_of(rows: list[Row]) -> Iterator[Table]:
    """The paper's Table 2, Table 3 and Figure 1 for one direction, as far as its runs go."""
    direction, most = rows[0]["direction"], max(row["pairs"] for row in rows)
    full = {row["system"]: row for row in rows if row["pairs"] == most}

    def at_most_pairs(title: str, labels: dict[str, str]) -> Table:
        group = [([label], full[name]) for name, label in labels.items() if name in full]
        return _table(f"{title}, {direction}, {most:,} pairs", ["System"], [group])

    if full.keys() & systems.MAIN:
        yield at_most_pairs("Systems", systems.MAIN)
    if full.keys() & systems.ABLATIONS:
        yield at_most_pairs("Ablations", systems.ABLATION_TABLE)

    # This one also takes whatever the others have no place for.
    rest = [row for row in rows if row["pairs"] < most or systems.in_low_resource(row["system"])]
    if any(row["pairs"] < most or row["system"] not in systems.MAIN for row in rest):
        groups: dict[int, list[tuple[list[str], Row]]] = {}
        for row in rest:
            labels = [f"{row['pairs']:,}", systems.label(row["system"])]
            groups.setdefault(row["pairs"], []).append((labels, row))
        yield _table(f"Low resource, {direction}", ["Pairs", "System"], list(groups.values()))


def method(rows: list[Row]) -> list[tuple[str, str]]:
    """For each direction, the size of its test set and the signature of its scores."""
    found = {f"{row['direction']}, {row['lines']:,} test lines": row["signature"] for row in rows}
    return list(found.items())


def _table(title: str, header: list[str], groups: list[list[tuple[list[str], Row]]]) -> Table:
    cells: list[list[list[Cell]]] = []
    for group in groups:
        best = {name: max(row[name] for _, row in group) for name in _METRICS}
        cells.append([[*labels, *_numbers(row, best)] for labels, row in group])
    return Table(title, [*header, *_METRICS.values(), "ROUGE-1 vs pre-trained"], cells, len(header))


def _numbers(row: Row, best: dict[str, float]) -> Iterator[Cell]:
    tests = row["comparison"]
    for name in _METRICS:
        value, low, high = (f"{number:.1f}" for number in (row[name], *row["intervals"][name]))
        significant = bool(tests) and tests[name]["p_value"] < LEVEL
        yield Number(value, low, high, significant, value == f"{best[name]:.1f}")
    if tests:
        test = tests["rouge1"]
        value, low, high = (f"{number:+.1f}" for number in (test["difference"], *test["interval"]))
        yield Number(value, low, high, test["p_value"] < LEVEL)
    else:
        yield ""
