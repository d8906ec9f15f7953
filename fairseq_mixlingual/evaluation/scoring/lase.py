"""LaSE (Bhattacharjee et al. 2023): meaning, times the right language, times a length penalty."""

import logging
import math
from collections.abc import Sequence

from fairseq_mixlingual import __version__
from fairseq_mixlingual.engines.encoders import SentenceEncoder, warn_of_truncation
from fairseq_mixlingual.evaluation.scoring.metric import Parts, Scores
from fairseq_mixlingual.evaluation.scoring.xlsum import XLSumTokenizer
from fairseq_mixlingual.text.identification import confidence, identifier, is_identifiable
from fairseq_mixlingual.text.languages import base_language, english_name

logger = logging.getLogger(__name__)

MODEL = "sentence-transformers/LaBSE"
ALLOWANCE = 6  # tokens by which an output may be longer than its reference


def length_penalty(output: int, reference: int) -> float:
    return min(1, math.exp(1 - output / (reference + ALLOWANCE)))


class Lase:
    """With several references, a line takes the one with the best score."""

    def __init__(self, lang: str, model: str | None, device: str | None) -> None:
        self._lang, self._identifiable = lang, is_identifiable(lang)
        if not self._identifiable:
            logger.warning(
                f"warning: py3langid cannot identify {english_name(lang)}, so LaSE takes every "
                "output to be in it"
            )
        self._tokenizer = XLSumTokenizer(lang)
        self._encoder = SentenceEncoder(model or MODEL, device)
        self.signature = (
            f"lang:{base_language(lang)}|model:{self._encoder.name}"
            f"|id:{identifier() if self._identifiable else 'no'}|tok:{self._tokenizer.name}"
            f"|version:{__version__}"
        )

    def score_lines(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        wanted = iter(self._encoder([text for texts in references for text in texts]))
        vectors, lines = self._encoder(hypotheses), []
        for output, vector, texts in zip(hypotheses, vectors, references, strict=True):
            each = [self._parts(output, text, float(vector @ next(wanted))) for text in texts]
            lines.append(max(each, key=lambda parts: parts["score"]))
        warn_of_truncation(self._encoder)
        return {"lase": lines}

    def _parts(self, output: str, reference: str, cosine: float) -> Parts:
        factors = {
            "meaning": cosine if output.strip() else 0.0,
            "language": confidence(output, self._lang) if self._identifiable else 1.0,
            "length": length_penalty(*(len(self._tokenizer(each)) for each in (output, reference))),
        }
        parts = {"score": math.prod(factors.values()), **factors}
        return {name: 100.0 * value for name, value in parts.items()}
