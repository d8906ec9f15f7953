"""Cross-lingual summarization as a fairseq plugin.

The names in `__all__` are the public Python interface, and every submodule is private. Importing
the package is instant: torch is loaded with the first model.
"""

import importlib
from typing import TYPE_CHECKING, Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.patches.user_dir import RegisteringPath

if TYPE_CHECKING:
    from fairseq_mixlingual.evaluation.baselines.baseline import baseline
    from fairseq_mixlingual.evaluation.checking import check
    from fairseq_mixlingual.evaluation.report.report import report
    from fairseq_mixlingual.evaluation.scoring.score import score
    from fairseq_mixlingual.exporting.export import export
    from fairseq_mixlingual.files.inputs import extract
    from fairseq_mixlingual.importing.import_model import import_model
    from fairseq_mixlingual.language_model import LanguageModel
    from fairseq_mixlingual.summarizer import Summarizer
    from fairseq_mixlingual.training.preparing import prepare
    from fairseq_mixlingual.training.train import train
    from fairseq_mixlingual.training.translation.translate_corpus import translate_corpus

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "LanguageModel",
    "Summarizer",
    "baseline",
    "check",
    "export",
    "extract",
    "import_model",
    "prepare",
    "report",
    "score",
    "train",
    "translate_corpus",
]
__path__ = RegisteringPath(__path__)
_MODULES = {
    "LanguageModel": "language_model",
    "Summarizer": "summarizer",
    "baseline": "evaluation.baselines.baseline",
    "check": "evaluation.checking",
    "extract": "files.inputs",
    "export": "exporting.export",
    "import_model": "importing.import_model",
    "report": "evaluation.report.report",
    "translate_corpus": "training.translation.translate_corpus",
    "prepare": "training.preparing",
    "score": "evaluation.scoring.score",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if module := _MODULES.get(name):
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
