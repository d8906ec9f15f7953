"""BERTScore (Zhang et al. 2020), without idf weights or rescaling, like its library's default."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual import __version__
from fairseq_mixlingual.engines.encoders import TokenEncoder, Vectors, warn_of_truncation
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.metric import Parts, Scores
from fairseq_mixlingual.text.languages import base_language

# The models that published scores use, and for each the layer that the metric's authors tuned.
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
MODELS = {
    "en": "FacebookAI/roberta-large",
    "tr": "dbmdz/bert-base-turkish-cased",
    "zh": "google-bert/bert-base-chinese",
}
LAYERS = {
    "bert-base-chinese": 8,
    "bert-base-multilingual-cased": 9,
    "bert-base-turkish-cased": 10,
    "bert-base-uncased": 9,
    "roberta-base": 10,
    "roberta-large": 17,
    "xlm-roberta-base": 9,
    "xlm-roberta-large": 17,
}
CHUNK = 256  # lines whose states are in memory together

Tokens = tuple[Vectors, NDArray[np.bool_]]


def greedy_match(hypothesis: Tokens, reference: Tokens) -> Parts:
    """Each token takes its cosine with the nearest of the other text, [CLS] and [SEP] included."""
    (found, own_found), (wanted, own_wanted) = hypothesis, reference
    if not (own_found.any() and own_wanted.any()):
        return {"f": 0.0, "p": 0.0, "r": 0.0}
    cosines = found @ wanted.T
    precision = 100 * float(cosines.max(1)[own_found].mean())
    recall = 100 * float(cosines.max(0)[own_wanted].mean())
    return {"f": 2 * precision * recall / (precision + recall), "p": precision, "r": recall}


class BertScore:
    """With several references, each of F, P and R takes its own best."""

    def __init__(self, lang: str, model: str | None, layer: int | None, device: str | None) -> None:
        model = model or MODELS.get(base_language(lang), MULTILINGUAL)
        if layer is None:
            layer = LAYERS.get(model.partition("@")[0].rstrip("/").rpartition("/")[2])
        if layer is None:
            raise InputError(f"the best layer of {model} is not known; give --bertscore-layer")
        self._encoder = TokenEncoder(model, layer, device)
        self.signature = (
            f"model:{self._encoder.name}|layer:{layer}|idf:no|rescaled:no|version:{__version__}"
        )

    def score_lines(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        lines = []
        for start in range(0, len(hypotheses), CHUNK):
            chunk = references[start : start + CHUNK]
            wanted = iter(self._encoder([text for texts in chunk for text in texts]))
            outputs = self._encoder(hypotheses[start : start + CHUNK])
            for found, texts in zip(outputs, chunk, strict=True):
                each = [greedy_match(found, next(wanted)) for _ in texts]
                lines.append({part: max(parts[part] for parts in each) for part in each[0]})
        warn_of_truncation(self._encoder)
        return {"bertscore": lines}
