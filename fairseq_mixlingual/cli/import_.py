"""Turn a public model into a checkpoint, for `prepare --vocabulary` and `--finetune-from-model`.

    mixlingual import google-t5/t5-small t5.pt

The checkpoint holds the weights, the tokenizer and the generation settings, so it works offline.
An encoder, such as XLM-R, becomes a UniLM. docs/guides/public-models.md lists the families.
"""

import argparse
import logging
from pathlib import Path

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a Hugging Face name, or a folder that transformers saved")
    parser.add_argument("checkpoint", type=Path, help="the file to write, such as t5.pt")
    parser.add_argument(
        "--extend-to",
        type=Path,
        metavar="MANIFEST",
        help="add the pieces that these corpora's training text needs, as `prepare` does",
    )
    parser.add_argument(
        "--trim-to",
        type=Path,
        metavar="MANIFEST",
        help="keep only the pieces that these corpora need",
    )
    parser.add_argument("--revision", help="a branch, tag or commit; the same as NAME@REVISION")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.importing.import_model import import_model

    options = {name: getattr(args, name) for name in ("extend_to", "trim_to", "revision")}
    import_model(args.model, args.checkpoint, **options)
