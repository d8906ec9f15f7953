"""Summarize articles with a checkpoint: one output line for each input line, in order.

The objective and the languages default to those that the checkpoint was trained on.
"""

import argparse
import glob
from pathlib import Path

from fairseq_mixlingual.cli._line_files import check_distinct, writing_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a .pt file, or a folder from `export`")
    parser.add_argument("-t", "--target-lang", metavar="LANG", help="the summaries' language")
    parser.add_argument("-s", "--source-lang", metavar="LANG", help="the articles' language")
    parser.add_argument("--objective", help="cls, ms (in one language) or mt (translate)")
    parser.add_argument(
        "--device", help="such as cpu or cuda:1 (default: the GPU, if there is one)"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    files = parser.add_argument_group("files")
    files.add_argument("--input", default="-", metavar="FILE", help="or a glob (default: stdin)")
    files.add_argument("--output", default="-", metavar="FILE", help="default: standard output")
    files.add_argument("--format", help="text, jsonl, csv, tsv or parquet (default: by its name)")
    files.add_argument("--field", metavar="NAME", help="the field or column that has the article")
    files.add_argument("--encoding", metavar="NAME", help="of the input, if it is not Unicode")

    search = parser.add_argument_group("search; lengths are in subword pieces")
    search.add_argument("--beam", type=int, metavar="N", help="default: 6, or 5 for UniLM")
    search.add_argument("--min-len", type=int, metavar="N", help="default: 1")
    search.add_argument("--max-len", type=int, metavar="N", help="default: 200")
    search.add_argument("--lenpen", type=float, metavar="X", help="above 1 favours longer output")
    search.add_argument(
        "--no-repeat-ngram-size", type=int, metavar="N", help="default: 0, or 3 for UniLM"
    )
    search.add_argument(
        "--shortlist", action="store_true", help="consider only the target language's pieces"
    )
    search.add_argument("--batch-size", type=int, metavar="N", help="default: 32")


SEARCH = ("beam", "min_len", "max_len", "lenpen", "no_repeat_ngram_size", "shortlist", "batch_size")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.files.records import read_records

    inputs = [args.input]
    if not Path(args.input).exists():
        inputs = sorted(glob.glob(args.input, recursive=True)) or inputs
    check_distinct([*inputs, str(args.checkpoint)], args.output)

    with writing_lines(args.output) as write:
        how = {"format": args.format, "fields": [args.field] if args.field else []}
        articles = [  # all of them, so that a bad line stops us before any work
            text for path in inputs for (text,) in read_records(path, encoding=args.encoding, **how)
        ]

        from fairseq_mixlingual.summarizer import Summarizer

        summaries = Summarizer.load(args.checkpoint, args.device).summarize(
            articles,
            args.target_lang,
            source_lang=args.source_lang,
            objective=args.objective,
            progress=not args.quiet,
            **{name: value for name in SEARCH if (value := getattr(args, name)) is not None},
        )
        write(summaries)
