"""Per-line scores gathered into what `mixlingual score` prints."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from fairseq_mixlingual.evaluation.scoring.rouge import METRICS, Score
from fairseq_mixlingual.evaluation.scoring.statistics import confidence_intervals, paired_test

Lines = Sequence[dict[str, Score]]

_TITLES = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L (whole summary)",
    "rougeLsum": "ROUGE-Lsum (summary level)",
    "bleu": "BLEU",
    "chrf": "chrF",
}


def averages(lines: Lines) -> dict[str, Any]:
    """Each metric's mean p, r and f, and under "intervals" the 95% interval of its f."""
    result: dict[str, Any] = {
        name: {part: fmean(getattr(line[name], part) for line in lines) for part in Score._fields}
        for name in METRICS
    }
    intervals = confidence_intervals([_f(lines, name) for name in METRICS])
    result["intervals"] = dict(zip(METRICS, map(list, intervals), strict=True))
    return result


def comparison(lines: Lines, others: Lines) -> dict[str, Any]:
    tests = {name: paired_test(_f(lines, name), _f(others, name)) for name in METRICS}
    return {
        name: test._asdict() | {"interval": list(test.interval)} for name, test in tests.items()
    }


def per_line_table(lines: Lines) -> Iterator[str]:
    """Rows of tab-separated values, under a header."""
    yield "\t".join(["line", *(f"{name}_{part}" for name in METRICS for part in Score._fields)])
    for number, line in enumerate(lines, 1):
        values = (f"{value:.4f}" for name in METRICS for value in line[name])
        yield "\t".join([str(number), *values])


def table(result: dict[str, Any]) -> Iterator[str]:
    """The lines of a result, for people to read."""
    yield f"{'':26} {'F':>7} {'P':>7} {'R':>7}   95% interval of F"
    for name in METRICS:
        values = " ".join(f"{result[name][part]:7.2f}" for part in "fpr")
        low, high = result["intervals"][name]
        yield f"{_TITLES[name]:26} {values}   {low:.2f} to {high:.2f}"
    for name in ("bleu", "chrf"):
        if name in result:
            yield f"{_TITLES[name]:26} {result[name]['score']:7.2f}   {result[name]['signature']}"
    if "comparison" in result:
        yield f"\n{'--hyp minus --compare':26} {'F':>7} {'p value':>15}   95% interval"
        for name, test in result["comparison"].items():
            low, high = test["interval"]
            yield (
                f"{_TITLES[name]:26} {test['difference']:+7.2f} {test['p_value']:15.4f}"
                f"   {low:+.2f} to {high:+.2f}"
            )
    share = result["wrong_script"]
    wrong = "not checked" if share is None else f"{share:.1f}%"
    yield f"\nlines: {result['lines']:,}   empty: {result['empty']:,}   wrong script: {wrong}"
    yield result["signature"]


def _f(lines: Lines, name: str) -> list[float]:
    return [line[name].f for line in lines]
