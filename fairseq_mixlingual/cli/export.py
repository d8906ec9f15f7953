"""Export a model to CTranslate2, for faster summaries without torch, or to transformers.

`mixlingual summarize` and `Summarizer.load` take a CTranslate2 folder in place of the checkpoint.
A transformers folder has any LoRA adapters merged in, and a model card that shows how to run it.
docs/guides/exporting.md says how their searches differ from ours.
"""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", help="a checkpoint of `--task mixlingual`, or a public model")
    parser.add_argument("folder", type=Path, help="a new folder, or an earlier export to replace")
    parser.add_argument(
        "--format",
        choices=("ctranslate2", "transformers"),
        default="ctranslate2",
        help="the library that will run it (default: ctranslate2)",
    )
    parser.add_argument(
        "--precision",
        choices=("float32", "int8"),
        default="float32",
        help="int8 is faster and a quarter of the size, but changes some words (default: float32)",
    )


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.exporting.export import export

    export(args.checkpoint, args.folder, format=args.format, precision=args.precision)
