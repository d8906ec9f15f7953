"""A public model with pieces for the characters that its tokenizer lacks."""

from dataclasses import replace

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.models.growth import grow_embedding
from fairseq_mixlingual.preparation.coverage import check_first_rows
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.new_pieces import with_pieces_for
from fairseq_mixlingual.preparation.plan import plans_of


def extend(checkpoint: Checkpoint, manifest: Manifest) -> Checkpoint:
    """A model that can spell all of the manifest's training text stays as it is."""
    old = checkpoint.task.vocabulary
    with plans_of(manifest) as plans:
        vocabulary = with_pieces_for(old, plans)
    check_first_rows(manifest, vocabulary)
    if vocabulary is old:
        return checkpoint
    state = checkpoint.without_training_state()
    grow_embedding(state["model"], vocabulary)
    state["task_state"] = replace(checkpoint.task, vocabulary=vocabulary, shortlists={}).to_dict()
    return Checkpoint(checkpoint.path, state)
