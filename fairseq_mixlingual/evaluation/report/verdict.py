"""Whether a trained model is of any use, from its test outputs and those of the baselines."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from fairseq_mixlingual.evaluation.report.diagnostics import Diagnostics
from fairseq_mixlingual.text.languages import english_name

MOST = 50  # percent of the outputs, or of their trigrams
LEAST_DISTINCT = 0.25  # of the references' share of different texts
LONGER = "Train for longer or on more pairs, or start --from a model that knows both languages."
FLOORS = {"untuned": "it scored before training", "constant": "one constant summary scores"}


class Verdict(NamedTuple):
    usable: bool
    reason: str  # whole sentences; for an unusable model, they end with the remedy

    def __str__(self) -> str:
        return f"The model is {'usable' if self.usable else 'unusable'}. {self.reason}"


def judge(
    systems: Mapping[str, Any],
    own: Diagnostics,
    references: Diagnostics,
    lang: str,
    withheld: Counter[str] | None = None,
    advice: str = LONGER,
) -> Verdict:
    """`systems` has the scores of "model" and its baselines, and `own` describes its outputs.

    `withheld` counts the outputs that the checks have emptied, by the kind of their problem.
    """
    scores = {name: each.get("xlsum_rouge1", each["rouge1"])["f"] for name, each in systems.items()}
    withheld, lines = withheld or Counter(), systems["model"]["lines"]
    wrong = (own.wrong_language or 0) + 100 * withheld["wrong_language"] / lines
    if wrong - (references.wrong_language or 0) > MOST:
        fault = f"{wrong:.0f}% of its test summaries are not in {english_name(lang)}."
    elif own.empty > MOST:
        fault = f"{own.empty:.0f}% of its test summaries have no words, or fail the checks."
    elif (own.repetition or 0) - (references.repetition or 0) > MOST:
        fault = "Its test summaries mostly repeat their own words."
    elif own.distinct < LEAST_DISTINCT * references.distinct:
        fault = "It writes nearly the same summary for every article."
    elif better := [name for name in FLOORS if scores.get(name, -1) >= scores["model"]]:
        best = max(better, key=scores.__getitem__)
        fault = f"It scores ROUGE-1 {scores['model']:.1f}, and {FLOORS[best]} {scores[best]:.1f}."
    else:
        return Verdict(True, _standing(scores))
    return Verdict(False, f"{fault} {advice}")


def _standing(scores: Mapping[str, float]) -> str:
    baselines = (name for name in scores if name not in ("model", "teacher"))
    best = max(baselines, key=scores.__getitem__, default=None)
    beside = f", and the best baseline ({best}) {scores[best]:.1f}" if best else ""
    return f"It scores ROUGE-1 {scores['model']:.1f}{beside}."
