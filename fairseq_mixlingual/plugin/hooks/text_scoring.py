"""fairseq-generate tells a scorer no language, and its default BLEU counts subword pieces.

All that it passes on is the dictionary. So a dictionary may bring scorers of its own.
"""

from collections.abc import Callable
from typing import Any

from fairseq import scoring

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.plugin.wrapping import wrap


def _build(original: Callable[..., Any], choice: Any, tgt_dict: Any) -> Any:
    if not hasattr(tgt_dict, "scorers"):
        return original(choice, tgt_dict)
    name = getattr(choice, "_name", choice)
    try:
        own = tgt_dict.scorers.get(name)
        return own(choice) if own else original(choice, tgt_dict)
    except ImportError as error:
        raise InputError(f"--scoring {name}: {error}") from None


def install() -> None:
    wrap(scoring, "build_scorer", _build)
