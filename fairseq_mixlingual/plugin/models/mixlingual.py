"""The Transformer as a fairseq model: its flags, and the three --arch names."""

from dataclasses import dataclass
from typing import Any, Optional

import torch.nn.functional as F
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor

from fairseq_mixlingual.models.shape import ARCHITECTURES, Dropout, Shape
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.plugin.flags import flag
from fairseq_mixlingual.plugin.models.registered import (
    RegisteredModel,
    register_architectures,
    require_task,
)
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

BASE = ARCHITECTURES["mixlingual_base"]


@dataclass
class MixlingualModelConfig(FairseqDataclass):
    """Flat on purpose: fairseq ignores the flags of a class derived from its TransformerConfig."""

    encoder_layers: int = flag(BASE.encoder_layers, "number of encoder layers")
    decoder_layers: int = flag(BASE.decoder_layers, "number of decoder layers")
    encoder_embed_dim: int = flag(BASE.encoder_embed_dim, "width of the encoder and the decoder")
    encoder_ffn_embed_dim: int = flag(BASE.encoder_ffn_embed_dim, "feed-forward width of both")
    encoder_attention_heads: int = flag(BASE.encoder_attention_heads, "attention heads of both")
    normalize_before: bool = flag(False, "normalize before each block instead of after it")
    input_scale: float = flag(BASE.input_scale, "scale of positions and of the initial embedding")
    dropout: float = flag(0.1, "dropout everywhere, unless the next two flags differ")
    attention_dropout: Optional[float] = flag(None, "dropout on attention weights")
    activation_dropout: Optional[float] = flag(None, "dropout inside the feed-forward block")


@register_model("mixlingual", dataclass=MixlingualModelConfig)
class MixlingualModel(Transformer, RegisteredModel):
    def __init__(self, shape: Shape, vocabulary: Vocabulary, dropout: Dropout) -> None:
        super().__init__(shape, len(vocabulary), vocabulary.pad, dropout)
        self.vocabulary = vocabulary

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "MixlingualModel":
        require_task(task, "mixlingual", "a mixed-lingual model")
        rates = [cfg.dropout, cfg.attention_dropout, cfg.activation_dropout]
        dropout = Dropout(*(cfg.dropout if rate is None else rate for rate in rates))
        return cls(Shape.from_config(cfg), task.vocabulary, dropout)

    def forward(
        self,
        src_tokens: Tensor,
        prev_output_tokens: Tensor,
        src_lengths: Tensor | None = None,
        packed: bool = False,
    ) -> tuple[Tensor, Any]:
        """Logits (B, T, V) as from any fairseq model, or with `packed` what `states` returns."""
        states, packing = self.states(src_tokens, prev_output_tokens)
        if packed:
            return states, packing
        return F.linear(packing.unpack(states), self.embedding), {}


register_architectures("mixlingual", ARCHITECTURES)
