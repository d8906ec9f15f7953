"""`export`, for Python users and for the command."""

import logging
from pathlib import Path
from typing import Literal

from fairseq_mixlingual.checkpoints.export_folder import check_replaceable
from fairseq_mixlingual.errors import InputError, import_extra, naming_arguments
from fairseq_mixlingual.exporting.ctranslate2_export import export_to_ctranslate2
from fairseq_mixlingual.exporting.transformers_export import export_to_transformers
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.files.overwriting import check_outputs
from fairseq_mixlingual.importing.opening import open_checkpoint

logger = logging.getLogger(__name__)


@naming_arguments()
def export(
    model: str | Path,
    folder: str | Path,
    *,
    format: Literal["ctranslate2", "transformers"] = "ctranslate2",
    precision: Literal["float32", "int8"] = "float32",
) -> Path:
    """Write a model into a folder that another library runs, and return that folder.

    Args:
        model: A checkpoint, a folder that transformers saved, or a Hugging Face name.
        folder: A new folder, or an earlier export to replace.
        format: The library.
        precision: With "int8", CTranslate2 is faster, but changes some words.
    """
    if format not in ("ctranslate2", "transformers") or precision not in ("float32", "int8"):
        raise InputError("--format is ctranslate2 or transformers, and --precision float32 or int8")
    check_replaceable(folder := Path(folder))
    check_outputs([model], folders=[folder])
    if format == "ctranslate2":
        import_extra("ctranslate2", "export")
    elif precision != "float32":
        raise InputError(f"--precision {precision} is for CTranslate2; leave it or --format out")
    checkpoint = open_checkpoint(model)
    network = load_network(checkpoint)
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise InputError(
            f"{model} has weights that are not numbers; use a checkpoint that has not diverged"
        )
    if format == "ctranslate2":
        export_to_ctranslate2(network, checkpoint.task, folder, precision)
    else:
        export_to_transformers(network, checkpoint.task, folder)
    logger.info(f"wrote {folder} ({precision})")
    return folder
