"""Take files2rouge's arguments and print its report, without Perl.

For scripts that call files2rouge today. It keeps that tool's quirks, and reads English only; for
new work, use `mixlingual score`.
"""

import argparse
import logging
import re
import time

from fairseq_mixlingual.cli._line_files import check_distinct, write_lines
from fairseq_mixlingual.cli._records import add_format_arguments, side_file
from fairseq_mixlingual.errors import InputError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def switch(short: str, long: str, help: str) -> None:
        parser.add_argument(short, long, action="store_true", help=help)

    parser.add_argument("reference", help="one reference a line")
    parser.add_argument("summary", help="one summary a line")
    parser.add_argument("-e", "--eos", default=".", help="ends a sentence, after a space")
    parser.add_argument("-a", "--args", help='ROUGE options (default: "-c 95 -r 1000 -n 2 -a")')
    parser.add_argument("-s", "--saveto", metavar="FILE", help="write the scores here as well")
    parser.add_argument("-n", "--rouge_n", type=int, default=2, help="the longest n-gram")
    switch("-nol", "--no_rouge_l", "leave out ROUGE-L")
    switch("-nm", "--no_stemming", "do not stem")
    switch("-ir", "--ignore_empty_reference", "skip lines whose reference is empty")
    switch("-is", "--ignore_empty_summary", "skip lines whose summary is empty")
    switch("-m", "--stemming", "has no effect: stemming is the default")
    switch("-v", "--verbose", "has no effect")
    parser.add_argument("--ref-field", metavar="NAME", help="if the references are records")
    parser.add_argument("--hyp-field", metavar="NAME", help="if the summaries are records")
    add_format_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.scoring.files2rouge import report
    from fairseq_mixlingual.evaluation.scoring.perl_options import PerlOptions

    start = time.perf_counter()
    if args.args and (args.rouge_n != 2 or args.no_rouge_l):
        raise InputError("--args replaces -n and -nol; put -n N or -x inside it")
    if args.stemming and args.no_stemming:
        raise InputError("-m and -nm contradict each other; leave one out")
    flags = args.args or f"-n {args.rouge_n}{' -x' if args.no_rouge_l else ''}"
    options = PerlOptions.parse(flags if args.no_stemming else f"-m {flags}")
    check_distinct([args.reference, args.summary], args.saveto, "-")

    pairs, ignored = _read_pairs(args)
    _warn_of_cuts(list(pairs.values()), args.eos)
    scores = [*report(pairs, args.eos, options), ""]
    if args.saveto:
        write_lines(args.saveto, scores)
    head = [f"Preparing documents... {ignored} line(s) ignored", "Running ROUGE..."]
    write_lines("-", [*head, *scores, f"Elapsed time: {time.perf_counter() - start:.3f} seconds"])


def _read_pairs(args: argparse.Namespace) -> tuple[dict[int, tuple[str, str]], int]:
    """The (summary, reference) pairs to score by line index, and how many were left out."""
    from fairseq_mixlingual.evaluation.scoring.checks import check_script
    from fairseq_mixlingual.evaluation.scoring.files import align_hypotheses
    from fairseq_mixlingual.evaluation.scoring.texts import read_texts
    from fairseq_mixlingual.files.streams import display_name

    wanted, found = read_texts(
        [
            side_file(args, args.reference, args.ref_field, "--ref-field"),
            side_file(args, args.summary, args.hyp_field, "--hyp-field"),
        ]
    )
    references = wanted.items
    summaries = align_hypotheses(found, wanted.name, len(references)).items
    check_script(wanted.name, references, "en", "use `mixlingual score --lang`", wanted.unit)
    pairs = {}
    for index, (summary, reference) in enumerate(zip(summaries, references, strict=True)):
        if not reference.strip():
            if not args.ignore_empty_reference:
                raise InputError(f"{wanted.at(index)}: empty reference; -ir skips such lines")
        elif not summary.strip():
            if not args.ignore_empty_summary:
                advice = "-is skips such lines, and `mixlingual score` counts them as 0"
                raise InputError(f"{found.at(index)}: empty summary; {advice}")
        else:
            pairs[index] = (summary, reference)
    if not pairs:
        raise InputError(f"{display_name(args.summary)} has no line to score; check both files")
    return pairs, len(references) - len(pairs)


def _warn_of_cuts(pairs: list[tuple[str, str]], eos: str) -> None:
    lost = re.compile("<.*[A-Za-z0-9]")
    cut = sum(
        any(lost.search(sentence) for text in pair for sentence in text.split(f" {eos}"))
        for pair in pairs
    )
    if cut:
        logger.warning(
            f'warning: in {cut:,} of {len(pairs):,} lines a "<" hides the rest of its sentence, '
            "as it does in files2rouge; `mixlingual score` counts every word"
        )
