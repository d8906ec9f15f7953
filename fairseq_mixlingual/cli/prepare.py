"""Turn the raw text that a manifest lists into a vocabulary and binarized shards.

Run it again after any change, or after a kill: it keeps the vocabulary, and redoes only what is
needed. docs/guides/data.md describes the manifest.
"""

import argparse
from pathlib import Path


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("manifest", type=Path, help="the list of corpora, such as corpora.yaml")
    parser.add_argument("data_bin", type=Path, help="the folder to write to")
    parser.add_argument(
        "--workers", type=positive, metavar="N", help="processes to use (default: one a core)"
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument(
        "--vocabulary",
        metavar="MODEL",
        help="use the vocabulary of this checkpoint, folder or Hugging Face name, to go on from it",
    )
    parser.add_argument(
        "--keep-leaks",
        action="store_true",
        help="only count the training items that also occur in a valid or test set",
    )


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.training.preparing import prepare

    prepare(
        args.manifest,
        args.data_bin,
        vocabulary=args.vocabulary,
        workers=args.workers,
        keep_leaks=args.keep_leaks,
    )
