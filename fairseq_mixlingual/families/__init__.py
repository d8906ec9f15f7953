"""The kinds of model. Each module here holds all that sets one apart, and is found by itself."""

import importlib
import pkgutil
from functools import cache
from typing import TYPE_CHECKING

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families.family import Family
from fairseq_mixlingual.families.public import PublicFamily

if TYPE_CHECKING:
    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
    from fairseq_mixlingual.models.network import Network


@cache
def all_families() -> dict[str, Family]:
    """By `model_type`."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {kind.model_type: kind() for kind in Family.kinds}


def public_families() -> dict[str, PublicFamily]:
    return {name: each for name, each in all_families().items() if isinstance(each, PublicFamily)}


def family_of(model_type: str) -> Family:
    if model_type not in all_families():
        raise InputError(
            f"this release cannot run a {model_type} model; upgrade fairseq-mixlingual"
        )
    return all_families()[model_type]


def load_network(checkpoint: "Checkpoint") -> "Network":
    """The checkpoint's model, in float32 and ready to generate."""
    network = family_of(checkpoint.model_type).build(checkpoint.shape, checkpoint.task)
    network.load_weights(checkpoint.weights)
    return network.eval()
