"""The scores that a user asks for beside ROUGE, and their means, intervals and tests."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.metric import Metric, Parts, Scores
from fairseq_mixlingual.evaluation.scoring.statistics import confidence_interval, paired_test


class OptionalMetrics(NamedTuple):
    """What was asked for. `score` describes the fields."""

    xlsum: bool = False
    bertscore: bool | str | Path = False
    bertscore_layer: int | None = None
    lase: bool | str | Path = False
    wrong_language: bool = False
    device: str | None = None
    support: Metric | None = None

    def check(self, one_language: bool) -> None:
        if self.bertscore_layer is not None and not self.bertscore:
            raise InputError("--bertscore-layer needs --bertscore")
        if not one_language and (self.xlsum or self.bertscore or not self.lase):
            raise InputError(
                "only LaSE scores against references in another language; with --ref-lang, "
                "give --lase, and neither --xlsum nor --bertscore"
            )

    def opened(self, lang: str, one_language: bool) -> Iterator[Metric]:
        """One at a time, the quick ones first. Each has libraries that most runs do without."""
        if self.wrong_language:
            from fairseq_mixlingual.evaluation.scoring.language import WrongLanguage

            yield WrongLanguage(lang, one_language)
        if self.xlsum:
            from fairseq_mixlingual.evaluation.scoring.xlsum import XLSumRouge

            yield XLSumRouge(lang)
        if self.bertscore:
            from fairseq_mixlingual.evaluation.scoring.bertscore import BertScore

            yield BertScore(lang, _model(self.bertscore), self.bertscore_layer, self.device)
        if self.lase:
            from fairseq_mixlingual.evaluation.scoring.lase import Lase

            yield Lase(lang, _model(self.lase), self.device)
        if self.support:
            yield self.support


def add_averages(result: dict[str, Any], scores: Scores, others: Scores, signature: str) -> None:
    """In the same places as ROUGE's. `others` is empty if no system is compared."""
    for name, lines in scores.items():
        means = {part: fmean(line[part] for line in lines) for part in lines[0]}
        result[name] = {**means, "signature": signature}
        result.setdefault("intervals", {})[name] = list(confidence_interval(_main(lines)))
        if others:
            test = paired_test(_main(lines), _main(others[name]))
            result.setdefault("comparison", {})[name] = test.as_json()


def _main(lines: list[Parts]) -> list[float]:
    return [next(iter(line.values())) for line in lines]


def _model(choice: bool | str | Path) -> str | None:
    return str(choice) if isinstance(choice, str | Path) else None
