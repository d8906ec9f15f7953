"""What a network's weights depend on, named as fairseq's flags, and the named architectures."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, TypeVar

from fairseq_mixlingual.errors import InputError

S = TypeVar("S", bound="Shape")


@dataclass(frozen=True)
class Shape:
    """A field that is added later needs a default: the value that older checkpoints imply."""

    @classmethod
    def from_config(cls: type[S], config: Mapping[str, Any]) -> S:
        return cls(**{each.name: config[each.name] for each in fields(cls) if each.name in config})


@dataclass(frozen=True)
class StackShape(Shape):
    """Of a stack of our own layers."""

    encoder_layers: int
    encoder_embed_dim: int
    encoder_ffn_embed_dim: int
    encoder_attention_heads: int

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


@dataclass(frozen=True)
class TransformerShape(StackShape):
    """Of the mixed-lingual Transformer. Its decoder has the encoder's widths."""

    decoder_layers: int
    normalize_before: bool
    input_scale: float  # the size of positions, and of new embeddings, against the usual one

    activation: ClassVar[str] = "relu"
    layer_norm_eps: ClassVar[float] = 1e-5


@dataclass(frozen=True)
class UniLMShape(StackShape):
    max_positions: int
    layer_norm_eps: float = 1e-12  # BERT's; RoBERTa's is 1e-5

    activation: ClassVar[str] = "gelu"
    normalize_before: ClassVar[bool] = False


@dataclass(frozen=True)
class PretrainedShape(Shape):
    """What training adds to a public model. Its own sizes are in its configuration."""

    lora_rank: int = 0
    lora_scale: float = 2.0  # LoRA's alpha over its rank

    def __post_init__(self) -> None:
        if self.lora_rank < 0 or not self.lora_scale > 0:
            raise InputError("--lora-rank must be at least 0, and --lora-scale above 0")


LayerShape = TransformerShape | UniLMShape


@dataclass(frozen=True)
class Dropout:
    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


NO_DROPOUT = Dropout()
NO_LORA = PretrainedShape()
PRETRAINED_ARCH = "mixlingual_pretrained"

ARCHITECTURES = {
    "mixlingual_base": TransformerShape(
        6, 512, 2048, 8, 6, normalize_before=False, input_scale=1.0
    ),
    "mixlingual_small": TransformerShape(2, 128, 256, 4, 2, normalize_before=True, input_scale=0.5),
    "mixlingual_tiny": TransformerShape(2, 64, 128, 4, 2, normalize_before=True, input_scale=0.5),
}
UNILM_ARCHITECTURES = {
    "unilm_large": UniLMShape(24, 1024, 4096, 16, max_positions=512),
    "unilm_base": UniLMShape(12, 768, 3072, 12, max_positions=512),
    "unilm_tiny": UniLMShape(2, 64, 128, 4, max_positions=512),
}


def shape_of(config: Mapping[str, Any]) -> Shape:
    """The shape that fairseq's settings of a model describe."""
    kinds = {PRETRAINED_ARCH: PretrainedShape, "unilm": UniLMShape, "": TransformerShape}
    kind: Any = next(kind for start, kind in kinds.items() if config["_name"].startswith(start))
    return kind.from_config(config)
