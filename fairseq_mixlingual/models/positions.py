"""How long a text a model of transformers has positions for."""

from collections.abc import Mapping
from typing import Any, Literal


def position_rows(config: Mapping[str, Any], half: Literal["encoder", "decoder"]) -> int:
    """A model without a table of positions, such as T5, has no limit."""
    own = config[half] if isinstance(config.get(half), Mapping) else config
    return own.get(f"max_{half}_position_embeddings") or own.get("max_position_embeddings") or 2**31
