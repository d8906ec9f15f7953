"""A comparison as a table: in plain text, Markdown or LaTeX."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fairseq_mixlingual.evaluation.report.comparison import Comparison
from fairseq_mixlingual.evaluation.report.latex import latex
from fairseq_mixlingual.evaluation.report.markdown import markdown
from fairseq_mixlingual.evaluation.report.tables import (
    METRICS,
    XLSUM_METRICS,
    Table,
    rouge_table,
    table_note,
)
from fairseq_mixlingual.files.pages import printable
from fairseq_mixlingual.text.languages import english_name

PRINTERS: dict[str, Callable[[list[Table], str, dict[str, str]], str]] = {
    ".md": markdown,
    ".tex": latex,
}


def heading_of(comparison: Comparison) -> str:
    target = english_name(comparison.target_lang)
    source = english_name(comparison.source_lang or comparison.target_lang)
    return f"Summaries in {target}" if source == target else f"Summaries from {source} to {target}"


def table_of(comparison: Comparison, titles: Mapping[str, str] | None = None) -> Table:
    """With XL-Sum's ROUGE, if it was measured. `titles` replace the systems' names."""
    names = {name: printable((titles or {}).get(name, name)) for name in comparison.systems}
    metrics = XLSUM_METRICS if "xlsum_rouge1" in comparison.systems[comparison.main] else METRICS
    rows = [
        (
            [names[name]],
            {metric: result[metric]["f"] for metric in metrics}
            | {"intervals": result["intervals"], "comparison": comparison.differences.get(name)},
        )
        for name, result in comparison.systems.items()
    ]
    table = rouge_table(heading_of(comparison), ["System"], [rows], names[comparison.main], metrics)
    if comparison.efforts:
        efforts = list(map(comparison.efforts.get, comparison.systems))
        table = _with_column(table, "Faults", (each and each.faults for each in efforts))
        rates = (each and each.texts_a_second for each in efforts)
        table = _with_column(table, "Texts a second", rates, "{:.2f}")
    if "supported" in comparison.systems[comparison.main]:
        shares = (result["supported"]["score"] for result in comparison.systems.values())
        table = _with_column(table, "Supported sentences", shares)
    return table


def _with_column(table: Table, title: str, values: Iterable[Any], form: str = "{:.1f}%") -> Table:
    rows = [
        [*row, "" if value is None else form.format(value)]
        for row, value in zip(table.groups[0], values, strict=True)
    ]
    return table._replace(header=[*table.header, title], groups=[rows])


def note_of(comparison: Comparison) -> str:
    return table_note("a column's best", printable(comparison.main))


def signature_of(comparison: Comparison) -> str:
    result = comparison.systems[comparison.main]
    return result.get("xlsum_rouge1", result)["signature"]


def as_document(comparison: Comparison, suffix: str) -> str:
    """In the format of such a file, with all that the page says above its table."""
    shares = (comparison.diagnostics[name].wrong_language for name in comparison.systems)
    table = _with_column(table_of(comparison), "Wrong language", shares)
    notes = filter(None, (comparison.verdict, comparison.caveat, note_of(comparison)))
    lines = comparison.systems[comparison.main]["lines"]
    signatures = {f"{lines:,} test lines": signature_of(comparison)}
    return PRINTERS[suffix]([table], " ".join(map(str, notes)), signatures)
