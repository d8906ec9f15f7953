"""Importing transformers beside fairseq."""

import importlib
import os
import sys
from functools import cache
from types import ModuleType

from fairseq_mixlingual.errors import import_extra


@cache
def import_transformers() -> ModuleType:
    """The transformers library, ready for its model classes, and for peft, to be imported.

    fairseq installs torchaudio, which does not load beside every build of torch, and transformers
    imports it with any model. One that cannot load is therefore marked as absent.
    """
    # For a model that has only a .bin, it would have the hub convert it, and download it twice.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    transformers = import_extra("transformers", "pretrained")
    try:
        importlib.import_module("torchaudio")
    except (ImportError, OSError, RuntimeError):
        sys.modules["torchaudio"] = None  # type: ignore[assignment]
        transformers.utils.is_torchaudio_available.cache_clear()
    return transformers
