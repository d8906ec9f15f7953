"""From texts to their summaries, by whatever plan each text's language calls for."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from fairseq_mixlingual.evidence.evidence import Evidence
from fairseq_mixlingual.pipeline.chain import Chain
from fairseq_mixlingual.pipeline.reading import read, unreadable
from fairseq_mixlingual.pipeline.request import Request
from fairseq_mixlingual.pipeline.routing import Plan, Router
from fairseq_mixlingual.pipeline.summary import Draft, Summary
from fairseq_mixlingual.pipeline.supporting import Supporter, doubts
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.search.hypotheses import Candidate

logger = logging.getLogger(__name__)


class Pipeline:
    """Making one checks the whole request, so that a refusal comes before any work."""

    def __init__(
        self, model: TextModel, request: Request, counts: Counter[str] | None = None
    ) -> None:
        """`counts` may be shared with other pipelines; see `Chain`."""
        if request.instruction is not None:
            model = model.with_instruction(request.instruction, request.objective)
        self.model, self.request = model, request
        self.models = [each for each in (model, request.translator) if each]
        self._router, self._counts = Router(model, request), Counter() if counts is None else counts
        self._chains = {plan: Chain(plan, request, self._counts) for plan in self._router.plans}

    @property
    def identity(self) -> str | list[str]:
        return self.model.identity

    @property
    def parameters(self) -> int:
        """A measure of the work that a text takes."""
        return max(model.parameters for model in self.models)

    @property
    def has_pivots(self) -> bool:
        """Whether a summary may take more than one step."""
        return bool(self.request.translator) or any(len(plan.steps) > 1 for plan in self._chains)

    def __call__(self, texts: Sequence[str]) -> list[Summary]:
        summaries: dict[int, Summary] = {}
        planned: dict[Plan, dict[int, str]] = defaultdict(dict)
        for index, given in enumerate(texts):
            if problem := unreadable(given):
                summaries[index] = Summary(problems=[problem])
                continue
            text = given if self.request.raw else read(given)
            if not text.strip() or not (self.request.raw or any(map(str.isalpha, text))):
                text = " ".join(text.split())  # it is the same in any language
                summaries[index] = Summary(text, candidates=[Candidate(text, 0.0)])
            elif isinstance(plan := self._router.route(text), Plan):
                planned[plan][index] = text
            else:
                summaries[index] = Summary(source_lang=plan.lang, problems=[plan.problem])

        for plan, indexed in planned.items():
            if plan not in self._chains:
                self._chains[plan] = Chain(plan, self.request, self._counts)
            found = self._summaries(plan, [texts[n] for n in indexed], list(indexed.values()))
            summaries.update(zip(indexed, found, strict=True))
        return [summaries[index] for index in range(len(texts))]

    def report(self, total: int) -> None:
        report_shortened(self._counts, total, self.request)

    def _summaries(self, plan: Plan, given: list[str], texts: list[str]) -> list[Summary]:
        if not (self.request.evidence or self.request.check):
            return [_summary(drafts, [], plan) for drafts in self._chains[plan](texts)]
        supporter = Supporter(plan, self.request)
        return [
            _summary(*each, plan) for each in supporter(given, texts, self._chains[plan](texts))
        ]


def _summary(drafts: list[Draft], evidence: list[Evidence], plan: Plan) -> Summary:
    best = drafts[0]
    problems = [*dict.fromkeys(best.faults + best.notes), *doubts(evidence)]
    if best.faults:
        return Summary("", plan.source, best.pivot, problems, target_lang=plan.target)
    candidates = [Candidate(draft.text, draft.score) for draft in drafts]
    return Summary(best.text, plan.source, best.pivot, problems, candidates, evidence, plan.target)


def report_shortened(counts: Counter[str], total: int, request: Request) -> None:
    """Say how many of the texts the model did not read word for word."""
    if count := counts["condensed"]:
        logger.info(
            f"{count:,} of {total:,} texts are longer than the model reads, and were condensed"
        )
    if count := counts["truncated"]:
        logger.warning(
            f"warning: {count:,} of {total:,} texts are longer than the model reads, and were "
            f"truncated; without {'--raw' if request.raw else '--long truncate'}, they "
            "are read to the end"
        )
