"""Summarize articles with a model: one output for each input line or record, in order.

The objective and the languages default to those that the model was trained on.
"""

import argparse

from fairseq_mixlingual.cli import _records
from fairseq_mixlingual.generation.settings import OPTIONS

BATCHES_A_CHUNK = 32  # so many are sorted by length together, and then written out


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
    _records.add_input_arguments(files)
    _records.add_output_arguments(files)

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
    search.add_argument("--batch-size", type=int, default=32, metavar="N", help="default: 32")


def run(args: argparse.Namespace) -> None:
    # The whole input is checked first, so that a bad line stops us before any work.
    with _records.summarizing(args, args.checkpoint, args.translator) as articles:
        from fairseq_mixlingual.generation.stages import Request, open_engine, open_stage

        model = f"{args.checkpoint}@{args.revision}" if args.revision else args.checkpoint
        engine = open_engine(model, args.device)
        request = Request(
            *(args.objective, args.source_lang, args.target_lang),
            search={name: getattr(args, name) for name in OPTIONS},
            shortlist=args.shortlist,
            batch_size=args.batch_size,
            progress=not args.quiet,
            translator=args.translator and open_engine(args.translator, args.device),
            translate_first=args.translate_first,
        )
        with open_stage(engine, request, len(articles)) as stage:
            for texts in articles.chunks(BATCHES_A_CHUNK * max(args.batch_size, 1)):
                articles.write(stage(texts))
