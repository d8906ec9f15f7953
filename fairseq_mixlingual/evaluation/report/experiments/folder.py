"""What is finished in a folder of experiments, read and checked."""

import re
from dataclasses import dataclass
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report.experiments import systems
from fairseq_mixlingual.evaluation.report.logs import Curves, read_log
from fairseq_mixlingual.evaluation.scoring import checks
from fairseq_mixlingual.evaluation.scoring.files import (
    check_paired,
    read_hypotheses,
    read_references,
)
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.pages import printable

_LANGUAGE = "([A-Za-z]{2,3}(?:_[A-Za-z0-9_]+)?)"
_DIRECTION = re.compile(f"{_LANGUAGE}-{_LANGUAGE}")
_PAIRS = re.compile("0|[1-9][0-9]*")
_ADVICE = "the folder's name must be ARTICLE-SUMMARY, such as en-zh"

Losses = dict[str, Curves]  # by objective


@dataclass
class System:
    name: str
    pairs: int
    outputs: list[str]
    wrong_script: float | None
    losses: Losses


@dataclass
class Direction:
    source_lang: str
    target_lang: str
    articles: list[str]
    references: list[str]
    systems: list[System]  # by pairs, then in the tables' order

    @property
    def name(self) -> str:
        return f"{self.source_lang}-{self.target_lang}"


@dataclass
class Experiments:
    directions: list[Direction]
    pretraining: dict[str, Losses]


def holds_experiments(folder: Path) -> bool:
    return any(folder.glob("pretraining/*/train.log")) or any(
        _DIRECTION.fullmatch(path.name) and _finished(path) for path in folder.iterdir()
    )


def read_experiments(folder: Path) -> Experiments:
    directions = [
        _read_direction(path, outputs)
        for path in sorted(folder.iterdir())
        if _DIRECTION.fullmatch(path.name) and (outputs := _finished(path))
    ]
    paths = sorted(
        folder.glob("pretraining/*/train.log"),
        key=lambda path: (path.parent.name != systems.FULL, systems.order(path.parent.name)),
    )
    losses = {printable(path.parent.name): read_log(path).objectives for path in paths}
    pretraining = {name: each for name, each in losses.items() if each}
    if not directions and not pretraining:
        raise InputError(
            f"{folder} has no outputs such as en-zh/1000/pretrained/test.txt, and no losses in "
            "pretraining/*/train.log; let shell/experiments.sh run further"
        )
    return Experiments(directions, pretraining)


def _finished(direction: Path) -> list[Path]:
    """The output files. Hidden folders are those of editors and of unfinished copies."""
    return [
        path
        for path in direction.glob("*/[!.]*/test.txt")
        if _PAIRS.fullmatch(path.parts[-3]) and path.is_file()
    ]


def _read_direction(folder: Path, outputs: list[Path]) -> Direction:
    source_lang, target_lang = folder.name.split("-")
    source, target = folder / "test.source", folder / "test.target"
    try:
        checks.check_language_code(target_lang)
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None
    for path, texts in ((source, "articles"), (target, "references")):
        if not path.is_file():
            raise InputError(f"{path} is missing; copy the test split's {texts} there")

    references = [reference for (reference,) in read_references([target])]
    checks.check_script(target, references, target_lang, _ADVICE)
    count = len(references)
    articles = list(read_lines(source))
    while len(articles) > count and not articles[-1].strip():
        articles.pop()
    check_paired(source, len(articles), target, count)

    found = [_read_system(path, target, count, target_lang) for path in sorted(outputs)]
    found.sort(key=lambda system: (system.pairs, systems.order(system.name)))
    return Direction(source_lang, target_lang, articles, references, found)


def _read_system(path: Path, target: Path, count: int, lang: str) -> System:
    outputs = read_hypotheses(path, target, count)
    log = path.with_name("train.log")
    return System(
        name=printable(path.parent.name),
        pairs=int(path.parts[-3]),
        outputs=outputs,
        wrong_script=checks.wrong_script_share(path, outputs, lang),
        losses=read_log(log).objectives if log.is_file() else {},
    )
