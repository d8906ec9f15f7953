"""Make cross-lingual pairs from summaries in one language, with any translator.

    mixlingual translate-corpus news.csv out --fields text,summary --lang en --into de \\
        --translator facebook/m2m100_418M

It translates one side of each pair, translates it back, and keeps the pair if that comes close to
the original. It writes OUT/pairs.jsonl, and OUT/corpora.yaml to train on. Run it again to go on
from where it stopped. docs/guides/translating-a-corpus.md is the guide.
"""

import argparse
from pathlib import Path

from fairseq_mixlingual.cli import _endpoints
from fairseq_mixlingual.cli._records import Flags, add_check_arguments, add_format_arguments
from fairseq_mixlingual.search.options import PRECISIONS

_OPTIONS = """lang into translator side back_translator no_filter min_rouge1 min_rouge2 beam max_len
    precision batch_size device chunk_size format encoding min_supported checker encoder"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", nargs="+", help="a table or a glob, or a file of articles and one of summaries")
    add("folder", type=Path, metavar="out", help="the folder to write to")
    add("--fields", metavar="TEXT,SUMMARY", help="the article's field and the summary's")
    add("--lang", required=True, help="the language of the corpus")
    add("--into", required=True, metavar="LANG", help="the language to translate into")
    add(
        "--side",
        choices=["summary", "article"],
        default="summary",
        help="what to translate (default: summary)",
    )
    add("--quiet", action="store_true", help="show no progress")
    add_format_arguments(parser)

    translating = parser.add_argument_group("translating")
    add_translator_arguments(translating, required=True)
    add = translating.add_argument
    for n, least in ((1, 45), (2, 20)):
        about = f"the ROUGE-{n} that a sentence needs after the round trip (default: {least})"
        add(f"--min-rouge{n}", type=float, default=least, metavar="X", help=about)
    about = "the percentage of a summary's sentences that its article must support (default: 0)"
    add("--min-supported", type=float, default=0, metavar="X", help=about)
    add_check_arguments(translating)
    add("--beam", type=int, metavar="N", help="default: the model's own")
    add("--max-len", type=int, metavar="N", help="of a sentence, in pieces (the model's own)")
    add("--precision", choices=PRECISIONS, help="int8 is the fastest on a CPU (default: float32)")
    add("--batch-size", type=int, default=32, metavar="N", help="default: 32")
    add("--device", help="such as cpu or cuda:1 (default: the GPU, if there is one)")
    add(
        "--chunk-size",
        type=int,
        default=100_000,
        metavar="N",
        help="characters to translate between two saves (default: 100,000)",
    )


def add_translator_arguments(flags: Flags, required: bool) -> None:
    add = flags.add_argument
    add(
        "--translator",
        required=required,
        metavar="MODEL",
        help="a model, or a command that reads and writes lines",
    )
    add("--back-translator", metavar="MODEL", help="for the way back (default: the same model)")
    _endpoints.add_base_url(flags)
    add("--no-filter", action="store_true", help="do not translate back")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.training.translation.corpus import MANIFEST, PAIRS, describe
    from fairseq_mixlingual.training.translation.translate_corpus import translate_corpus

    _endpoints.apply_base_url(args, "translator", "back_translator")
    options = {name: getattr(args, name) for name in _OPTIONS.split()}
    fields = args.fields.split(",") if args.fields else ()
    found = translate_corpus(
        args.data, args.folder, fields=fields, progress=not args.quiet, **options
    )
    print(describe(found))
    print(f"The pairs are in {args.folder / PAIRS}, listed by {args.folder / MANIFEST}.")
