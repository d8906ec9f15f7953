"""Check any system's summaries: find each sentence's evidence, and say whether it supports it.

    mixlingual check --input pairs.jsonl --field text --summary-field summary --lang en

Each record gains summary_evidence. docs/guides/evidence.md is the guide, and says how often the
check is wrong.
"""

import argparse
import logging
import sys
from itertools import islice

from fairseq_mixlingual.cli import _records
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.output import EVIDENCE_SUFFIX

logger = logging.getLogger(__name__)

CHUNK = 16  # texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--lang", required=True, help="the language of the summaries, such as en or zh")
    add("-s", "--source-lang", metavar="LANG", help="the articles' language (default: identified)")
    _records.add_input_arguments(parser)
    add("--summary-field", default="summary", metavar="NAME", help="default: summary")
    _records.add_output_arguments(parser, has_field=False)
    _records.add_check_arguments(parser)
    add("--device", help="such as cpu or cuda:1 (default: the GPU, if there is one)")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.scoring.checks import check_language_code
    from fairseq_mixlingual.evidence.examining import Examiner
    from fairseq_mixlingual.files.progress import progress_bar
    from fairseq_mixlingual.pipeline.digest import Digest
    from fairseq_mixlingual.pipeline.summary import Summary

    for lang in filter(None, (args.lang, args.source_lang)):
        check_language_code(lang)
    args.field = args.field or "text"
    if args.field == args.summary_field:
        raise InputError(
            "--field and --summary-field are the same; name the article's with --field"
        )
    format = _records.output_format(args).replace("lines", "jsonl")
    inputs, field = (
        _records.inputs_of(args, args.summary_field),
        args.summary_field + EVIDENCE_SUFFIX,
    )
    examiner, digest = Examiner(True, args.checker, args.encoder, args.device), Digest()
    models, supported, sentences = (args.checker, args.encoder), 0, 0
    with (
        _records.adding_fields(inputs, args.output, format, [field], models, True) as articles,
        progress_bar("checking", len(articles), sys.stderr.isatty(), unit=" texts") as bar,
    ):
        rows = enumerate(zip(articles.documents(), articles.second_texts(), strict=True))
        while chunk := list(islice(rows, CHUNK)):
            texts = [document.text for _, (document, _) in chunk]
            summaries = [summary for _, (_, summary) in chunk]
            found = examiner.of_summaries(texts, summaries, args.lang, args.source_lang)
            for (index, (document, text)), evidence in zip(chunk, found, strict=True):
                articles.write({field: [each.to_record(document.place_at) for each in evidence]})
                supported += sum(bool(each.supported) for each in evidence)
                sentences += len(evidence)
                if format == "html":
                    summary = Summary(
                        text, args.source_lang, evidence=evidence, target_lang=args.lang
                    )
                    digest.add(articles.where(index), document, summary)
            bar.update(len(chunk))
        if format == "html":
            articles.writer.write_page(digest.page())
    logger.info(f"{supported:,} of {sentences:,} sentences are supported")
