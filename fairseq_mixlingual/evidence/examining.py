"""Evidence for any system's summaries, and the check of it."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from fairseq_mixlingual.evidence.checking import Checker, Traced
from fairseq_mixlingual.evidence.evidence import Evidence
from fairseq_mixlingual.evidence.sources import SourceText
from fairseq_mixlingual.evidence.tracing import Claim, Tracer, claims_of, shares_words
from fairseq_mixlingual.text.identification import LIKELY, other_language


class Examiner:
    """It traces claims to their sources, and with `checks` judges their support."""

    def __init__(
        self,
        checks: bool = True,
        checker: str | Path | None = None,
        encoder: str | Path | None = None,
        device: str | None = None,
    ) -> None:
        self._tracer = Tracer(encoder, device)
        self.checker = Checker(checker, device) if checks else None

    def load(self, source_lang: str, lang: str, has_originals: bool = False) -> None:
        """Load the models that such summaries need, so that a refusal comes before any work."""
        if self.checker:
            self.checker.load(source_lang, lang)
            self.checker.load(source_lang, source_lang if has_originals else lang)
        if not (has_originals or shares_words(source_lang, lang)):
            self._tracer.load(source_lang, lang)

    def __call__(self, cases: Sequence[tuple[SourceText, list[Claim]]]) -> list[list[Evidence]]:
        traced = [
            Traced(source, claim, indices)
            for source, claims in cases
            for claim, indices in zip(claims, self._tracer(source, claims), strict=True)
        ]
        found = iter(self.checker(traced) if self.checker else map(Traced.evidence, traced))
        return [list(islice(found, len(claims))) for _, claims in cases]

    def of_summaries(
        self, texts: Sequence[str], summaries: Sequence[str], lang: str, source_lang: str | None
    ) -> list[list[Evidence]]:
        """A text or a summary that is plainly in another language is taken as what it is."""
        cases = []
        for text, summary in zip(texts, summaries, strict=True):
            own = source_lang or other_language(text, lang, LIKELY) or lang
            source = SourceText(text, other_language(text, own) or own)
            cases.append((source, claims_of(summary, other_language(summary, lang) or lang)))
        return self(cases)
