"""fairseq-generate tells a scorer no language, and its default BLEU counts subword pieces.

All that it passes on is the dictionary. So a dictionary may bring scorers of its own.
"""

from collections.abc import Callable
from typing import Any

from fairseq import scoring

from fairseq_mixlingual.plugin.patches.wrapping import wrap


def _build(original: Callable[..., Any], choice: Any, tgt_dict: Any) -> Any:
    own = getattr(tgt_dict, "scorers", {}).get(getattr(choice, "_name", choice))
    return own(choice) if own else original(choice, tgt_dict)


def install() -> None:
    wrap(scoring, "build_scorer", _build)
