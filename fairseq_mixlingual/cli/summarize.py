"""Summarize articles with a model: one output line for each input line, in order.

The objective and the languages default to those that the model was trained on.
"""

import argparse
import glob
from pathlib import Path

from fairseq_mixlingual.cli._line_files import check_distinct, writing_lines
from fairseq_mixlingual.generation.settings import OPTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoint",
        metavar="model",
        help="a checkpoint, an exported or transformers folder, or a Hugging Face name",
    )
    parser.add_argument("--revision", help="a branch, tag or commit; the same as NAME@REVISION")
    parser.add_argument("-t", "--target-lang", metavar="LANG", help="the summaries' language")
    parser.add_argument("-s", "--source-lang", metavar="LANG", help="the articles' language")
    parser.add_argument("--objective", help="cls, ms (in one language) or mt (translate)")
    parser.add_argument(
        "--device", help="such as cpu or cuda:1 (default: the GPU, if there is one)"
    )
    parser.add_argument(
        "--translator",
        metavar="MODEL",
        help="summarize in one language, and translate with this model",
    )
    parser.add_argument(
        "--translate-first", action="store_true", help="translate the articles, not the summaries"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")

    files = parser.add_argument_group("files")
    files.add_argument("--input", default="-", metavar="FILE", help="or a glob (default: stdin)")
    files.add_argument("--output", default="-", metavar="FILE", help="default: standard output")
    files.add_argument("--format", help="text, jsonl, csv, tsv or parquet (default: by its name)")
    files.add_argument("--field", metavar="NAME", help="the field or column that has the article")
    files.add_argument("--encoding", metavar="NAME", help="of the input, if it is not Unicode")

    search = parser.add_argument_group("search", "A public model has defaults of its own.")
    for name, option in OPTIONS.items():
        kind = type(option.default)
        search.add_argument(
            f"--{name.replace('_', '-')}",
            type=kind,
            metavar="N" if kind is int else "X",
            help=option.metadata["help"],
        )
    search.add_argument(
        "--shortlist", action="store_true", help="consider only the target language's pieces"
    )
    search.add_argument("--batch-size", type=int, metavar="N", help="default: 32")


SEARCH = (*OPTIONS, "shortlist", "batch_size")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.files.records import read_records

    inputs = [args.input]
    if not Path(args.input).exists():
        inputs = sorted(glob.glob(args.input, recursive=True)) or inputs
    check_distinct([*inputs, args.checkpoint, args.translator], args.output)

    with writing_lines(args.output) as write:
        how = {"format": args.format, "fields": [args.field] if args.field else []}
        articles = [  # all of them, so that a bad line stops us before any work
            text for path in inputs for (text,) in read_records(path, encoding=args.encoding, **how)
        ]

        from fairseq_mixlingual.summarizer import Summarizer

        model = f"{args.checkpoint}@{args.revision}" if args.revision else args.checkpoint
        summaries = Summarizer.load(model, args.device).summarize(
            articles,
            args.target_lang,
            source_lang=args.source_lang,
            objective=args.objective,
            translator=args.translator and Summarizer.load(args.translator, args.device),
            translate_first=args.translate_first,
            progress=not args.quiet,
            **{name: value for name in SEARCH if (value := getattr(args, name)) is not None},
        )
        write(summaries)
