"""Systems on one test set, as numbers. Every table and page prints this, and a run stores it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report.diagnostics import Diagnostics, diagnose
from fairseq_mixlingual.evaluation.report.verdict import Verdict
from fairseq_mixlingual.evaluation.scoring.metric import Parts, Scores
from fairseq_mixlingual.evaluation.scoring.optional_metrics import OptionalMetrics
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.score import score_texts
from fairseq_mixlingual.evaluation.scoring.statistics import paired_test
from fairseq_mixlingual.evaluation.scoring.support import Support
from fairseq_mixlingual.evaluation.scoring.texts import as_texts
from fairseq_mixlingual.files.pages import printable
from fairseq_mixlingual.text.identification import wrong_language

MACHINE_MADE = (
    "The test pairs are machine-made, so these scores cannot be compared with published ones."
)
MODEL_LABELLED = "The training summaries are model-labelled, by {teacher}."
MODEL_LABELLED_TEST = (
    "All summaries are model-labelled, by {teacher}, so these scores show only how closely a "
    "system follows that model."
)


class Effort(NamedTuple):
    """How a model got through the test articles."""

    faults: float  # the percentage of them whose summary has a problem, or is withheld
    texts_a_second: float | None  # None if all were saved from an earlier command


@dataclass(frozen=True)
class TestSet:
    """The first of `outputs` is the main system, and the others are compared with it."""

    __test__ = False  # it is no test of pytest's

    articles: Sequence[str] | None
    references: Sequence[str]
    source_lang: str | None
    target_lang: str
    outputs: Mapping[str, Sequence[str]]
    further_references: Sequence[Sequence[str]] = ()  # each is as long as `references`
    machine_made: bool = False

    def __post_init__(self) -> None:
        if not self.references or not self.outputs:
            raise InputError("a report needs at least one reference, and one system's outputs")
        paired = {f"outputs of {name!r}": texts for name, texts in self.outputs.items()}
        if self.articles is not None:
            paired = {"articles": self.articles, **paired}
        for what, texts in paired.items():
            if len(texts) != len(self.references):
                raise InputError(
                    f"there are {len(texts):,} {what} but {len(self.references):,} references; "
                    "they must pair one by one"
                )


@dataclass(frozen=True)
class Comparison:
    """Each mapping is by the name of a system."""

    source_lang: str | None
    target_lang: str
    machine_made_test: bool
    systems: dict[str, dict[str, Any]]  # what `score` gives
    differences: dict[str, dict[str, Any]]  # for each metric, its paired test against the main one
    diagnostics: dict[str, Diagnostics]
    references: Diagnostics
    verdict: Verdict | None = None
    teacher: str | None = None  # the model that labelled the training articles
    efforts: dict[str, Effort] = field(default_factory=dict)  # of that model, and of its student
    line_scores: dict[str, Scores] = field(default_factory=dict)  # these are not stored

    @property
    def main(self) -> str:
        return next(iter(self.systems))

    @property
    def caveat(self) -> str | None:
        if self.teacher:
            caveat = MODEL_LABELLED_TEST if self.machine_made_test else MODEL_LABELLED
            return caveat.format(teacher=printable(self.teacher))
        return MACHINE_MADE if self.machine_made_test else None

    def to_record(self) -> dict[str, Any]:
        return {
            "source_lang": self.source_lang,
            "target_lang": self.target_lang,
            "machine_made_test": self.machine_made_test,
            "verdict": self.verdict and self.verdict._asdict(),
            "systems": self.systems,
            "differences": self.differences,
            "diagnostics": {name: each._asdict() for name, each in self.diagnostics.items()},
            "references": self.references._asdict(),
            "teacher": self.teacher,
            "efforts": {name: each._asdict() for name, each in self.efforts.items()},
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Comparison":
        def named(kind: Any, values: Mapping[str, Any] | None) -> Any:
            return values and kind(*(values[name] for name in kind._fields))

        return cls(
            record["source_lang"],
            record["target_lang"],
            record["machine_made_test"],
            record["systems"],
            record["differences"],
            {name: named(Diagnostics, each) for name, each in record["diagnostics"].items()},
            named(Diagnostics, record["references"]),
            named(Verdict, record["verdict"]),
        ).with_teacher_of(record)

    def with_teacher_of(self, record: Mapping[str, Any]) -> "Comparison":
        efforts = {
            name: Effort(each["faults"], each["texts_a_second"])
            for name, each in record.get("efforts", {}).items()
        }
        return replace(self, teacher=record.get("teacher"), efforts=efforts)


class Checking(NamedTuple):
    """The models with which a report checks the outputs against their articles."""

    checker: str | Path | None = None
    encoder: str | Path | None = None


def compare(test: TestSet, xlsum: bool = False, checking: Checking | None = None) -> Comparison:
    rouge, optional = Rouge(test.target_lang), OptionalMetrics(xlsum=xlsum)
    if checking:
        if test.articles is None:
            raise InputError("--check needs the articles; name them with --input")
        support = Support(test.articles, test.target_lang, test.source_lang, *checking)
        optional = optional._replace(support=support)
    references = [
        as_texts("references", each) for each in (test.references, *test.further_references)
    ]
    systems, line_scores = {}, {}
    for name, texts in test.outputs.items():
        scored = score_texts(
            as_texts(name, texts), references, rouge, optional=optional, warn=False
        )
        systems[name], line_scores[name] = scored
    main, *others = test.outputs

    def diagnostics_of(texts: Sequence[str]) -> Diagnostics:
        return diagnose(texts, test.articles, wrong_language(texts, test.target_lang))

    return Comparison(
        test.source_lang,
        test.target_lang,
        test.machine_made,
        systems,
        {name: _differences(line_scores[name], line_scores[main]) for name in others},
        {name: diagnostics_of(texts) for name, texts in test.outputs.items()},
        diagnostics_of(test.references),
        line_scores=line_scores,
    )


def _main_parts(lines: list[Parts]) -> list[float]:
    return [line["f"] if "f" in line else line["score"] for line in lines]


def _differences(own: Scores, main: Scores) -> dict[str, Any]:
    return {
        metric: paired_test(_main_parts(lines), _main_parts(main[metric])).as_json()
        for metric, lines in own.items()
    }
