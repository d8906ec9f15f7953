"""The rows of results.json: the numbers that `mixlingual score` gives for the same files."""

from typing import NamedTuple

from fairseq_mixlingual.evaluation.report.experiments.folder import Direction, System
from fairseq_mixlingual.evaluation.report.experiments.systems import PRETRAINED
from fairseq_mixlingual.evaluation.report.tables import Row, rouge_row
from fairseq_mixlingual.evaluation.scoring.results import Lines
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge


class Scored(NamedTuple):
    system: System
    lines: Lines
    row: Row


def score_direction(direction: Direction) -> list[Scored]:
    rouge = Rouge(direction.target_lang)
    references = [[reference] for reference in direction.references]
    scored = [(each, rouge.score_lines(each.outputs, references)) for each in direction.systems]
    pretrained = {system.pairs: lines for system, lines in scored if system.name == PRETRAINED}
    results = []
    for system, lines in scored:
        other = pretrained.get(system.pairs) if system.name != PRETRAINED else None
        row = {
            "system": system.name,
            "direction": direction.name,
            "pairs": system.pairs,
            **rouge_row(lines, other),
            "lines": len(lines),
            "empty": sum(not text.strip() for text in system.outputs),
            "wrong_script": system.wrong_script,
            "signature": f"refs:1|{rouge.signature}",
        }
        results.append(Scored(system, lines, row))
    return results
