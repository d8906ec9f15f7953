"""`import`, for Python users and for the command."""

import logging
from pathlib import Path

from fairseq_mixlingual.checkpoints.saving import save_state
from fairseq_mixlingual.errors import naming_arguments
from fairseq_mixlingual.files.overwriting import check_outputs
from fairseq_mixlingual.importing.extending import extend
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.importing.trimming import trim
from fairseq_mixlingual.preparation.manifest import Manifest

logger = logging.getLogger(__name__)


@naming_arguments()
def import_model(
    model: str | Path,
    checkpoint: str | Path,
    *,
    extend_to: str | Path | None = None,
    trim_to: str | Path | None = None,
    revision: str | None = None,
) -> Path:
    """Write a public model as a checkpoint that needs no other file, and return its path.

    Args:
        model: A Hugging Face name, or a folder that transformers saved.
        checkpoint: The file to write.
        extend_to: A manifest. The tokenizer gains the pieces that its training text needs.
        trim_to: A manifest. The model keeps only the pieces that its training text needs.
        revision: A branch, tag or commit on the hub.
    """
    manifests = {path: Manifest.load(Path(path)) for path in (extend_to, trim_to) if path}
    texts = [path for manifest in manifests.values() for path in manifest.files]
    check_outputs([model, *texts], [path := Path(checkpoint)])
    found = open_checkpoint(f"{model}@{revision}" if revision else model, encoders=True)
    if extend_to:
        known, found = len(found.task.vocabulary), extend(found, manifests[extend_to])
        logger.info(f"added {len(found.task.vocabulary) - known:,} pieces")
    if trim_to:
        whole, found = found, trim(found, manifests[trim_to])
        sizes = len(found.task.vocabulary), len(whole.task.vocabulary), whole.parameters
        logger.info("kept {:,} of {:,} pieces; the whole model has {:,} parameters".format(*sizes))
    path.parent.mkdir(parents=True, exist_ok=True)
    save_state(found.without_training_state(), path)
    licence = found.task.origin.get("licence", "not stated")
    logger.info(f"wrote {path}: {found.parameters:,} parameters, licence {licence}")
    return path
