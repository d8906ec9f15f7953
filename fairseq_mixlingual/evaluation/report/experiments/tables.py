"""Which systems go in which of the paper's tables."""

from collections.abc import Iterator

from fairseq_mixlingual.evaluation.report.experiments import systems
from fairseq_mixlingual.evaluation.report.tables import Row, Table, rouge_table, table_note

NOTE = table_note(
    "a table's best at that number of pairs", "the pre-trained model at the same number of pairs"
)
_MAIN = "pre-trained"


def tables_of(rows: list[Row]) -> Iterator[Table]:
    """The paper's Table 2, Table 3 and Figure 1 for one direction, as far as its runs go."""
    direction, most = rows[0]["direction"], max(row["pairs"] for row in rows)
    full = {row["system"]: row for row in rows if row["pairs"] == most}

    def at_most_pairs(title: str, labels: dict[str, str]) -> Table:
        group = [([label], full[name]) for name, label in labels.items() if name in full]
        return rouge_table(f"{title}, {direction}, {most:,} pairs", ["System"], [group], _MAIN)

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
        yield rouge_table(
            f"Low resource, {direction}", ["Pairs", "System"], [*groups.values()], _MAIN
        )


def signatures_of(rows: list[Row]) -> dict[str, str]:
    """For each direction, the size of its test set and the signature of its scores."""
    return {f"{row['direction']}, {row['lines']:,} test lines": row["signature"] for row in rows}
