"""The kinds of model. Each module here holds all that sets one apart, and is found by itself."""

import importlib
import pkgutil
from functools import cache
from typing import TYPE_CHECKING

from fairseq_mixlingual.families.family import Family
from fairseq_mixlingual.families.other import OtherEncoderDecoder

if TYPE_CHECKING:
    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
    from fairseq_mixlingual.models.network import Network


@cache
def all_families() -> dict[str, Family]:
    """By `model_type`."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return {kind.model_type: kind() for kind in Family.kinds}


def family_of(model_type: str) -> Family:
    return all_families().get(model_type) or OtherEncoderDecoder()


def load_network(checkpoint: "Checkpoint") -> "Network":
    """The checkpoint's model, in float32 and ready to generate."""
    network = family_of(checkpoint.model_type).build(checkpoint.shape, checkpoint.task)
    network.load_weights(checkpoint.weights)
    return network.eval()
