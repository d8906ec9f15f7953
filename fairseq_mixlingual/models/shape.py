"""The sizes of a Transformer, and the named architectures."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from fairseq_mixlingual.errors import InputError


@dataclass(frozen=True)
class Shape:
    """All that weights depend on, named as fairseq's flags. The decoder has the same widths."""

    encoder_layers: int
    decoder_layers: int
    encoder_embed_dim: int
    encoder_ffn_embed_dim: int
    encoder_attention_heads: int
    normalize_before: bool
    input_scale: float  # the size of positions, and of new embeddings, against the usual one

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "normalize_before" and not value > 0:
                raise InputError(f"--{name.replace('_', '-')} must be above 0, not {value}")
        width, heads = self.encoder_embed_dim, self.encoder_attention_heads
        if width % heads or width % 2 or width < 4:
            raise InputError(
                f"--encoder-embed-dim {width} must be even, and a multiple of "
                f"--encoder-attention-heads {heads}"
            )

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Shape":
        return cls(**{field.name: config[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Dropout:
    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


ARCHITECTURES = {
    "mixlingual_base": Shape(6, 6, 512, 2048, 8, normalize_before=False, input_scale=1.0),
    "mixlingual_small": Shape(2, 2, 128, 256, 4, normalize_before=True, input_scale=0.5),
    "mixlingual_tiny": Shape(2, 2, 64, 128, 4, normalize_before=True, input_scale=0.5),
}
