"""`prepare`, for Python users and for the command."""

import logging
from dataclasses import replace
from pathlib import Path

from fairseq_mixlingual.errors import naming_arguments
from fairseq_mixlingual.importing.opening import open_vocabulary
from fairseq_mixlingual.preparation import pipeline
from fairseq_mixlingual.preparation.manifest import Manifest

logger = logging.getLogger(__name__)


@naming_arguments()
def prepare(
    manifest: str | Path,
    data_bin: str | Path,
    *,
    vocabulary: str | Path | None = None,
    workers: int | None = 1,
    keep_leaks: bool = False,
) -> Path:
    """Binarize the corpora that a manifest lists into the folder `data_bin`, and return that.

    `vocabulary` is the model to go on from: a checkpoint, a folder or a Hugging Face name. It
    replaces the manifest's `vocabulary` and `vocab_size`. `workers=None` uses every core; with
    more than one, a script needs Python's usual `if __name__ == "__main__"`. Training items that
    also occur in a valid or test set are removed, unless `keep_leaks`.
    """
    listed = Manifest.load(Path(manifest)).with_written_valid()
    if vocabulary:
        listed = replace(listed, vocabulary=str(vocabulary), vocab_size=None)
    start = open_vocabulary(listed.vocabulary) if listed.vocabulary else None
    pipeline.prepare(listed, Path(data_bin), workers, keep_leaks, start)
    warn_of_machine_references(listed)
    return Path(data_bin)


def warn_of_machine_references(manifest: Manifest) -> None:
    for entry, split in manifest.machine_references():
        logger.warning(
            f"warning: {entry}: its {split} set is machine-made, so scores on it also reward the "
            f"machine's mistakes; list pairs that people wrote as another corpus's `{split}`"
        )
