"""The share of a summary's sentences that its article supports. It needs no reference."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_mixlingual import __version__
from fairseq_mixlingual.evaluation.scoring.metric import Scores
from fairseq_mixlingual.evidence.checking import THRESHOLD
from fairseq_mixlingual.evidence.evidence import supported_share
from fairseq_mixlingual.evidence.examining import Examiner


class Support(NamedTuple):
    articles: Sequence[str]
    lang: str
    source_lang: str | None = None
    checker: str | Path | None = None
    encoder: str | Path | None = None
    device: str | None = None

    @property
    def signature(self) -> str:
        checker = Path(self.checker).name if self.checker else "default"
        return f"lang:{self.lang}|checker:{checker}|threshold:{THRESHOLD}|version:{__version__}"

    def score_lines(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Scores:
        examiner = Examiner(True, self.checker, self.encoder, self.device)
        lines = []
        for article, output in zip(self.articles, hypotheses, strict=True):
            (evidence,) = examiner.of_summaries([article], [output], self.lang, self.source_lang)
            lines.append({"score": 100 * supported_share(evidence)})
        return {"supported": lines}
