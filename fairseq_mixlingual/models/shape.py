"""The sizes of the two networks, and the named architectures."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

from fairseq_mixlingual.errors import InputError

S = TypeVar("S", bound="Sizes")


@dataclass(frozen=True)
class Sizes:
    """All that weights depend on, named as fairseq's flags."""

    encoder_layers: int
    encoder_embed_dim: int
    encoder_ffn_embed_dim: int
    encoder_attention_heads: int

    like_bert: ClassVar[bool] = False  # GELU for ReLU, and BERT's epsilon in layer norms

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
    def from_config(cls: type[S], config: Mapping[str, Any]) -> S:
        return cls(**{field.name: config[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Shape(Sizes):
    """Of the mixed-lingual Transformer. Its decoder has the encoder's widths."""

    decoder_layers: int
    normalize_before: bool
    input_scale: float  # the size of positions, and of new embeddings, against the usual one


@dataclass(frozen=True)
class UniLMShape(Sizes):
    max_positions: int

    like_bert = True


@dataclass(frozen=True)
class Dropout:
    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


NO_DROPOUT = Dropout()

ARCHITECTURES = {
    "mixlingual_base": Shape(6, 512, 2048, 8, 6, normalize_before=False, input_scale=1.0),
    "mixlingual_small": Shape(2, 128, 256, 4, 2, normalize_before=True, input_scale=0.5),
    "mixlingual_tiny": Shape(2, 64, 128, 4, 2, normalize_before=True, input_scale=0.5),
}
UNILM_ARCHITECTURES = {
    "unilm_large": UniLMShape(24, 1024, 4096, 16, max_positions=512),
    "unilm_base": UniLMShape(12, 768, 3072, 12, max_positions=512),
    "unilm_tiny": UniLMShape(2, 64, 128, 4, max_positions=512),
}
