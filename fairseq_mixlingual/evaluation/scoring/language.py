"""The share of outputs that are not in the language that was asked for."""

from collections.abc import Sequence
from statistics import fmean

from fairseq_mixlingual import __version__
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.metric import Scores
from fairseq_mixlingual.text.identification import (
    LIKELY,
    identifier,
    is_identifiable,
    other_language,
)
from fairseq_mixlingual.text.languages import base_language, english_name


class WrongLanguage:
    """The share of outputs in another language, beside the share of references that seem so."""

    def __init__(self, lang: str, check_references: bool) -> None:
        if not is_identifiable(lang):
            raise InputError(
                f"py3langid cannot identify {english_name(lang)}; leave out --wrong-language"
            )
        self.lang, self.check_references = lang, check_references
        self.signature = f"lang:{base_language(lang)}|id:{identifier()}|version:{__version__}"

    def score_lines(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        lines = [{"score": 100.0 * self._is_wrong(text)} for text in hypotheses]
        if self.check_references:
            for line, texts in zip(lines, references, strict=True):
                line["references"] = 100 * fmean(map(self._is_wrong, texts))
        return {"wrong_language": lines}

    def _is_wrong(self, text: str) -> bool:
        return other_language(text, self.lang, LIKELY) is not None
