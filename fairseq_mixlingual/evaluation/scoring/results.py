"""Per-line scores gathered into what `mixlingual score` prints."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from fairseq_mixlingual.evaluation.scoring.metric import Scores
from fairseq_mixlingual.evaluation.scoring.rouge import METRICS, Score
from fairseq_mixlingual.evaluation.scoring.statistics import confidence_intervals, paired_test

Lines = Sequence[dict[str, Score]]

_TITLES = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L (whole summary)",
    "rougeLsum": "ROUGE-Lsum (summary level)",
    "xlsum_rouge1": "XL-Sum ROUGE-1",
    "xlsum_rouge2": "XL-Sum ROUGE-2",
    "xlsum_rougeL": "XL-Sum ROUGE-L",
    "bertscore": "BERTScore",
    "lase": "LaSE",
    "wrong_language": "Wrong language (%)",
    "supported": "Supported sentences (%)",
    "bleu": "BLEU",
    "chrf": "chrF",
}
_SIGNED = {"xlsum_rouge1": "XL-Sum ROUGE", "bertscore": "BERTScore", "lase": "LaSE"}
_SIGNED |= {"wrong_language": "Wrong language", "supported": "Supported sentences"}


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
    return {name: test.as_json() for name, test in tests.items()}


def parts_of(lines: Lines) -> Scores:
    return {name: [line[name]._asdict() for line in lines] for name in METRICS}


def per_line_table(scores: Scores) -> Iterator[str]:
    """Rows of tab-separated values, under a header."""
    names = (f"{name}_{part}" for name, lines in scores.items() for part in lines[0])
    yield "\t".join(["line", *names])
    for number, line in enumerate(zip(*scores.values(), strict=True), 1):
        values = (f"{value:.4f}" for parts in line for value in parts.values())
        yield "\t".join([str(number), *values])


def table(result: dict[str, Any]) -> Iterator[str]:
    """The lines of a result, for people to read."""
    yield f"{'':26} {'F':>7} {'P':>7} {'R':>7}   95% interval of F"
    for name in filter(result["intervals"].__contains__, _TITLES):
        parts = {part: value for part, value in result[name].items() if part != "signature"}
        shown = [parts.pop(part) for part in (("f", "p", "r") if "f" in parts else ("score",))]
        values = " ".join(f"{value:7.2f}" for value in shown)
        low, high = result["intervals"][name]
        rest = "".join(f"   {part}: {value:.2f}" for part, value in parts.items())
        yield f"{_TITLES[name]:26} {values:23}   {low:.2f} to {high:.2f}{rest}"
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
    for name, title in _SIGNED.items():
        if name in result:
            yield f"{title}: {result[name]['signature']}"


def _f(lines: Lines, name: str) -> list[float]:
    return [line[name].f for line in lines]
