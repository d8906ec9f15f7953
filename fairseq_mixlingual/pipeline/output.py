"""The summaries of a command's articles, written out with their problems."""

import logging
from collections.abc import Iterable
from dataclasses import asdict

from fairseq_mixlingual.files.articles import Articles
from fairseq_mixlingual.pipeline.summary import Summary

logger = logging.getLogger(__name__)

PIVOT_SUFFIX = "_pivot"  # after the name of the summary's field
CANDIDATES = "candidates"


def write_summaries(
    articles: Articles, summaries: Iterable[Summary], pivots: bool = False, candidates: bool = False
) -> int:
    """Each problem is named on standard error. The answer is the number of withheld summaries."""
    withheld = 0
    for index, summary in enumerate(summaries):
        extras: dict[str, object] = {articles.field + PIVOT_SUFFIX: summary.pivot} if pivots else {}
        if candidates:
            extras[CANDIDATES] = [each._asdict() for each in summary.candidates]
        articles.write(summary.text, list(map(asdict, summary.problems)), **extras)
        withheld += summary.is_withheld
        if summary.problems:
            messages = "; ".join(problem.message for problem in summary.problems)
            start = "withheld" if summary.is_withheld else "warning"
            logger.warning(f"{start}: {articles.where(index)}: {messages}")
    if withheld:
        logger.warning(f"{withheld:,} of {len(articles):,} summaries were withheld, and are empty")
    return withheld
