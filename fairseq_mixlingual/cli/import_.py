"""Turn a public model into a checkpoint, for `prepare --vocabulary` and `--finetune-from-model`.

    mixlingual import google-t5/t5-small t5.pt

The checkpoint holds the weights, the tokenizer and the generation settings, so it works offline.
An encoder, such as XLM-R, becomes a UniLM. docs/public-models.md lists the families.
"""

import argparse
import logging
from pathlib import Path

from fairseq_mixlingual.files.overwriting import check_outputs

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
    from fairseq_mixlingual.checkpoints.extending import extend
    from fairseq_mixlingual.checkpoints.opening import open_checkpoint
    from fairseq_mixlingual.checkpoints.saving import save_state
    from fairseq_mixlingual.checkpoints.trimming import trim
    from fairseq_mixlingual.preparation.manifest import Manifest

    extend_to, trim_to = (path and Manifest.load(path) for path in (args.extend_to, args.trim_to))
    texts = [path for manifest in (extend_to, trim_to) if manifest for path in manifest.files]
    check_outputs([args.model, *texts], [args.checkpoint])
    model = f"{args.model}@{args.revision}" if args.revision else args.model
    checkpoint = open_checkpoint(model, encoders=True)
    if extend_to:
        known, checkpoint = checkpoint.task.vocabulary.is_text.sum(), extend(checkpoint, extend_to)
        logger.info(f"added {checkpoint.task.vocabulary.is_text.sum() - known:,} pieces")
    if trim_to:
        whole, checkpoint = checkpoint, trim(checkpoint, trim_to)
        sizes = len(checkpoint.task.vocabulary), len(whole.task.vocabulary), whole.parameters
        logger.info("kept {:,} of {:,} pieces; the whole model has {:,} parameters".format(*sizes))
    args.checkpoint.parent.mkdir(parents=True, exist_ok=True)
    save_state(checkpoint.without_training_state(), args.checkpoint)
    licence = checkpoint.task.origin.get("licence", "not stated")
    logger.info(f"wrote {args.checkpoint}: {checkpoint.parameters:,} parameters, licence {licence}")
