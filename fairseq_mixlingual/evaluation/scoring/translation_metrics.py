"""BLEU and chrF, from sacrebleu."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from fairseq_mixlingual.text.languages import is_chinese
from fairseq_mixlingual.text.words import is_unspaced


def bleu_tokenizer(lang: str) -> str:
    """The name of sacrebleu's tokenizer for a language, among those that need no download."""
    return "zh" if is_chinese(lang) else "char" if is_unspaced(lang) else "13a"


def translation_score(
    name: str, hypotheses: Sequence[str], references: Sequence[Sequence[str]], lang: str
) -> dict[str, Any]:
    """The corpus score of "bleu" or "chrf", and its signature."""
    import sacrebleu  # slow to import, and most runs do without

    metric = sacrebleu.BLEU(tokenize=bleu_tokenizer(lang)) if name == "bleu" else sacrebleu.CHRF()
    files: list[Any] = list(zip_longest(*references))  # None where a line has fewer references
    score = metric.corpus_score(hypotheses, files).score
    return {"score": score, "signature": str(metric.get_signature())}
