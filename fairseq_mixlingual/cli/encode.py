"""Split text into a data-bin's pieces, as input for the stock fairseq-preprocess.

Writes one line for each input text. shell/binarize.sh runs both commands to add a corpus.
"""

import argparse
from pathlib import Path

from fairseq_mixlingual.cli._line_files import check_distinct, write_lines
from fairseq_mixlingual.cli._records import add_input_arguments, inputs_of, read_texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data_bin", type=Path, help="a folder that `prepare` wrote")
    parser.add_argument("--lang", required=True, help="the language of the text")
    add_input_arguments(parser)
    parser.add_argument("--output", default="-", metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

    check_distinct(
        [args.data_bin, *(str(file.path) for file in inputs_of(args).files())], args.output
    )
    vocabulary = Vocabulary.load(args.data_bin)
    lang = vocabulary.resolve_language(args.lang)
    encoded = (vocabulary.encode(text, lang).tolist() for text in read_texts(args))
    write_lines(args.output, (" ".join([vocabulary.symbols[i] for i in ids]) for ids in encoded))
