"""Export a checkpoint to CTranslate2, for faster summaries without torch.

The folder is a whole model: `mixlingual summarize` and `Summarizer.load` take it in place of the
checkpoint. docs/performance.md says how its search differs.
"""

import argparse
import logging
from pathlib import Path

from fairseq_mixlingual.errors import InputError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", type=Path, help="a .pt file of `--task mixlingual`")
    parser.add_argument("folder", type=Path, help="a new folder, or an earlier export to replace")
    parser.add_argument(
        "--precision",
        choices=("float32", "int8"),
        default="float32",
        help="int8 is faster and a quarter of the size, but changes some words (default: float32)",
    )


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.checkpoints.export_folder import check_replaceable, import_ctranslate2

    check_replaceable(args.folder)
    import_ctranslate2()

    from fairseq_mixlingual.checkpoints.opening import open_checkpoint
    from fairseq_mixlingual.generation.families import family_of, load_network

    checkpoint = open_checkpoint(args.checkpoint)
    family = family_of(checkpoint.shape)
    if not (export := family.exporters.get("ctranslate2")):
        raise InputError(
            f"{args.checkpoint} is a {family.name} ({checkpoint.arch}), which CTranslate2 cannot "
            "run; summarize with the checkpoint itself"
        )
    model = load_network(checkpoint)
    if not all(weight.isfinite().all() for weight in model.parameters()):
        raise InputError(
            f"{args.checkpoint} has weights that are not numbers; "
            "use a checkpoint that has not diverged"
        )
    export(model, checkpoint.task, args.folder, args.precision)
    logger.info("wrote %s (%s)", args.folder, args.precision)
