"""The summaries of a command's articles, written out with their problems."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace

from fairseq_mixlingual.files.articles import Articles
from fairseq_mixlingual.files.documents.document import Document
from fairseq_mixlingual.files.output import EVIDENCE_SUFFIX, PROBLEMS_SUFFIX
from fairseq_mixlingual.pipeline.digest import Digest
from fairseq_mixlingual.pipeline.summary import Problem, Summary

logger = logging.getLogger(__name__)

PIVOT_SUFFIX = "_pivot"  # after the name of the summary's field
CANDIDATES = "candidates"


def write_summaries(
    articles: Articles,
    summaries: Iterable[Summary],
    pivots: bool = False,
    candidates: bool = False,
    evidence: bool = False,
) -> int:
    """Each problem is named on standard error. The answer is the number of withheld summaries."""
    withheld, field = 0, articles.fields[0]
    digest = Digest() if articles.format == "html" else None
    for index, (summary, document) in enumerate(zip(summaries, articles.documents(), strict=True)):
        summary = _with_problem_of(document, summary)
        added: dict[str, object] = {field: summary.text}
        added[field + PROBLEMS_SUFFIX] = list(map(asdict, summary.problems))
        if pivots:
            added[field + PIVOT_SUFFIX] = summary.pivot
        if evidence:
            records = [each.to_record(document.place_at) for each in summary.evidence]
            added[field + EVIDENCE_SUFFIX] = records
        if candidates:
            added[CANDIDATES] = [each._asdict() for each in summary.candidates]
        articles.write(added)
        if digest:
            digest.add(articles.where(index), document, summary)
        withheld += summary.is_withheld
        if summary.problems:
            messages = "; ".join(problem.message for problem in summary.problems)
            start = "withheld" if summary.is_withheld else "warning"
            logger.warning(f"{start}: {articles.where(index)}: {messages}")
    if digest:
        articles.writer.write_page(digest.page())
    if withheld:
        logger.warning(f"{withheld:,} of {len(articles):,} summaries were withheld, and are empty")
    return withheld


def _with_problem_of(document: Document, summary: Summary) -> Summary:
    if not document.problem:
        return summary
    problem = Problem("incomplete" if document.text else "unreadable", document.problem)
    return replace(summary, problems=[problem, *summary.problems])
