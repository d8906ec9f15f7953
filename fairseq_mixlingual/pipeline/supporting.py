"""Each summary's evidence, and under `check` the candidate that it supports best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from fairseq_mixlingual.evidence.evidence import Evidence, supported_share
from fairseq_mixlingual.evidence.examining import Examiner
from fairseq_mixlingual.evidence.sources import SourceText
from fairseq_mixlingual.evidence.tracing import Claim, claims_of
from fairseq_mixlingual.pipeline.chain import Candidates, Chain
from fairseq_mixlingual.pipeline.repairing import WIDER_BEAM
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import Plan
from fairseq_mixlingual.pipeline.summary import Draft, Problem

Supported = tuple[Candidates, list[Evidence]]  # with the evidence of the first candidate


class Supporter:
    """Making one loads its models."""

    def __init__(self, plan: Plan, request: Request) -> None:
        self._plan, self._request = plan, request
        self._examiner = Examiner(request.check, request.checker, request.encoder, request.device)
        # Only then is a sentence's original in the language of the source.
        self._has_originals = (
            bool(plan.after)
            and not plan.before
            and (not plan.summarize or plan.summarize.route.objective == "ms")
        )
        self._examiner.load(plan.source, plan.target, self._has_originals)

    def __call__(
        self, given: Sequence[str], texts: Sequence[str], found: list[Candidates]
    ) -> list[Supported]:
        """`given` are the texts as the user has them, to which the places refer."""
        sources = [SourceText(text, self._plan.source) for text in given]
        firsts = self._evidence(
            [(source, each[0]) for source, each in zip(sources, found, strict=True)]
        )
        results = list(zip(found, firsts, strict=True))
        doubted = [n for n, each in enumerate(firsts) if self._may_gain(each)]
        if not doubted or not (chain := self._wider_chain()):
            return results
        others = [
            [each for each in drafts if not each.faults and each.text != found[n][0].text]
            for n, drafts in zip(doubted, chain([texts[n] for n in doubted]), strict=True)
        ]
        pairs = [
            (sources[n], each) for n, drafts in zip(doubted, others, strict=True) for each in drafts
        ]
        examined = iter(self._evidence(pairs))
        for place, drafts in zip(doubted, others, strict=True):
            tried = [(found[place][0], firsts[place])]
            tried += zip(drafts, islice(examined, len(drafts)), strict=True)
            best, evidence = max(tried, key=lambda each: _merit(each[1]))
            rest = [each for each in found[place] if each.text != best.text]
            results[place] = [best, *rest][: len(found[place])], evidence
        return results

    def _evidence(self, pairs: Sequence[tuple[SourceText, Draft]]) -> list[list[Evidence]]:
        return self._examiner([(source, self._claims(draft)) for source, draft in pairs])

    def _claims(self, draft: Draft) -> list[Claim]:
        if draft.faults:
            return []
        if not (self._has_originals and draft.translations):
            return claims_of(draft.text, self._plan.target)
        return [
            claim._replace(original=original)
            for original, translation in draft.translations
            for claim in claims_of(" ".join(translation.split()), self._plan.target)
        ]

    def _may_gain(self, evidence: list[Evidence]) -> bool:
        checker, plan = self._examiner.checker, self._plan
        can_check = checker and not checker.unknown_language(plan.source, plan.target)
        return bool(can_check) and not all(each.supported for each in evidence)

    def _wider_chain(self) -> Chain | None:
        """One that gives several candidates, if the model has a beam to take them from."""
        request, step = self._request, self._plan.summarize
        if request.raw or not step or not {"beam", "nbest"} <= step.model.supports:
            return None
        settings = step.model.settings(request.search)
        options = {"nbest": max(settings.nbest, WIDER_BEAM)}
        if not settings.sampling:
            options["beam"] = max(settings.beam, WIDER_BEAM)
        return Chain(
            self._plan, replace(request, options={**request.options, **options}), Counter()
        )


def doubts(evidence: Sequence[Evidence]) -> list[Problem]:
    return [
        Problem("unsupported", f"sentence {number} is doubtful: {each.reason}")
        for number, each in enumerate(evidence, 1)
        if each.reason
    ]


def _merit(evidence: list[Evidence]) -> tuple[float, int]:
    return supported_share(evidence), -sum(not each.supported for each in evidence)
