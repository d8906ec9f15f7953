"""Turn the raw text that a manifest lists into a vocabulary and binarized shards.

Run it again after any change, or after a kill: it keeps the vocabulary, and redoes only what is
needed. docs/data.md describes the manifest.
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
        "--keep-leaks",
        action="store_true",
        help="only count the training items that also occur in a valid or test set",
    )


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.checkpoints.bert_vocabulary import read_bert_vocabulary
    from fairseq_mixlingual.preparation.manifest import Manifest
    from fairseq_mixlingual.preparation.pipeline import prepare

    manifest = Manifest.load(args.manifest)
    bert = read_bert_vocabulary(manifest.vocabulary) if manifest.vocabulary else None
    prepare(manifest, args.data_bin, args.workers, args.keep_leaks, bert)
