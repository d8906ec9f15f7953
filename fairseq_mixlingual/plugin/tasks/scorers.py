"""The score on fairseq-generate's last line, computed on text in the target language."""

from statistics import fmean
from typing import Any

import sacrebleu
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.translation_metrics import bleu_tokenizer


@register_scorer("rouge", dataclass=FairseqDataclass)
class RougeScorer(BaseScorer):
    def __init__(self, cfg: Any, lang: str | None = None) -> None:
        super().__init__(cfg)
        if lang is None:
            raise InputError(
                "--scoring rouge needs one of this plugin's tasks; use `mixlingual score`"
            )
        self.rouge = Rouge(lang)

    def scores(self) -> dict[str, float]:
        lines = [self.rouge.score(hyp, [ref]) for hyp, ref in zip(self.pred, self.ref, strict=True)]
        return {name: fmean(line[name].f for line in lines) for name in lines[0]}

    def score(self) -> float:
        return self.scores()["rouge1"]

    def result_string(self) -> str:
        scores = ", ".join(f"{name} = {value:.2f}" for name, value in self.scores().items())
        return f"{scores} ({self.rouge.signature})"


class BleuScorer(BaseScorer):
    """sacrebleu's BLEU, with the tokenizer that the language needs."""

    def __init__(self, cfg: Any, lang: str) -> None:
        super().__init__(cfg)
        self.bleu = sacrebleu.BLEU(tokenize=bleu_tokenizer(lang))

    def score(self) -> float:
        return self.bleu.corpus_score(self.pred, [self.ref]).score

    def result_string(self) -> str:
        return f"{self.bleu.corpus_score(self.pred, [self.ref])} ({self.bleu.get_signature()})"


SCORERS = {"rouge": RougeScorer, "bleu": BleuScorer}
