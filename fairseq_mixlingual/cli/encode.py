"""Split text into a data-bin's pieces, as input for the stock fairseq-preprocess.

Writes one line for each input text. shell/binarize.sh runs both commands to add a corpus.
"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from fairseq_mixlingual.cli._records import add_input_arguments, read_texts
from fairseq_mixlingual.files.atomic import atomic_write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data_bin", type=Path, help="a folder that `prepare` wrote")
    parser.add_argument("--lang", required=True, help="the language of the text")
    add_input_arguments(parser)
    parser.add_argument("--output", default="-", metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

    vocabulary = Vocabulary.load(args.data_bin)
    lang = vocabulary.resolve_language(args.lang)
    piped = args.output == "-"
    with nullcontext(sys.stdout.buffer) if piped else atomic_write(args.output, "wb") as output:
        for text in read_texts(args):
            ids = vocabulary.encode(text, lang).tolist()
            output.write(" ".join([vocabulary.symbols[i] for i in ids]).encode() + b"\n")
