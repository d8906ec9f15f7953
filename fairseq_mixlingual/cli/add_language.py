"""Add a language to a data-bin's vocabulary, and to a checkpoint.

List the language and its corpora in the manifest first, and run `mixlingual prepare` afterwards.
Every old id, shard and weight stays as it is. To grow a further checkpoint, run it again.
docs/guides/adding-a-language.md is the guide.
"""

import argparse
import logging
from pathlib import Path

from fairseq_mixlingual.cli.prepare import add_shared_arguments, positive
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.overwriting import check_outputs

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared_arguments(parser)
    parser.add_argument("--lang", required=True, help="the language to add")
    parser.add_argument(
        "--pieces",
        type=positive,
        metavar="N",
        help="pieces to learn for it, those already known included "
        "(default: as many as each of the first languages had)",
    )
    parser.add_argument("--checkpoint", type=Path, metavar="FILE", help="a checkpoint to grow")
    parser.add_argument("--output", type=Path, metavar="FILE", help="where the grown one goes")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.importing.opening import open_checkpoint
    from fairseq_mixlingual.preparation.add_language import respelled, with_language
    from fairseq_mixlingual.preparation.folders import locked
    from fairseq_mixlingual.preparation.manifest import Manifest
    from fairseq_mixlingual.text.languages import match_language
    from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

    if bool(args.checkpoint) != bool(args.output):
        raise InputError("--checkpoint and --output go together; give both, or neither")
    manifest = Manifest.load(args.manifest)
    check_outputs([args.checkpoint, args.data_bin, *manifest.files], [args.output])
    checkpoint = args.checkpoint and open_checkpoint(args.checkpoint, encoders=True)
    Vocabulary.load(args.data_bin)  # before the lock would create a mistyped folder
    with locked(args.data_bin):
        old = vocabulary = Vocabulary.load(args.data_bin)
        listed = match_language(args.lang, [*respelled(manifest, old).languages, *old.languages])
        if not (args.checkpoint and listed in old.languages):
            vocabulary = with_language(
                old, manifest, args.data_bin, args.lang, args.pieces, args.workers
            )
        if args.checkpoint:  # first, so that a wrong checkpoint leaves the data-bin as it was
            from fairseq_mixlingual.checkpoints.checkpoint import extend_checkpoint

            args.output.parent.mkdir(parents=True, exist_ok=True)
            extend_checkpoint(checkpoint, args.output, vocabulary)
            logger.info("wrote %s, which knows %s", args.output, ", ".join(vocabulary.languages))
        if vocabulary is old:
            logger.info("%s knows %s already, and is unchanged", args.data_bin, args.lang)
            return
        vocabulary.save(args.data_bin)
    logger.info(
        "added %s with %d new pieces, %d in all; now run `mixlingual prepare %s %s`",
        *(args.lang, len(vocabulary) - len(old), len(vocabulary)),
        *(args.manifest, args.data_bin),
    )
