"""The one encoder-decoder that every objective and language shares."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_mixlingual.models.layers import DecoderLayer, EncoderLayer, Layer
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.models.packing import Packing
from fairseq_mixlingual.models.shape import NO_DROPOUT, Dropout, TransformerShape

FIRST_POSITION = 2  # as in fairseq, where the rows before it belong to padding


class Stack(nn.Module):
    """The embedding and the layers of an encoder or a decoder."""

    def __init__(
        self, embedding: nn.Embedding, layers: list[Layer], shape: TransformerShape, dropout: float
    ) -> None:
        super().__init__()
        self.width, self.position_scale = shape.encoder_embed_dim, shape.input_scale
        self.dropout = dropout
        self.embed_tokens = embedding
        self.layers = nn.ModuleList(layers)
        self.layer_norm = nn.LayerNorm(self.width) if shape.normalize_before else nn.Identity()

    def sinusoids(self, length: int) -> Tensor:
        """(length, D). They are computed, so a model has no longest input."""
        weight, half = self.embed_tokens.weight, self.width // 2
        speeds = torch.exp(torch.arange(half, device=weight.device) * (-math.log(1e4) / (half - 1)))
        angles = (torch.arange(length, device=weight.device) + FIRST_POSITION)[:, None] * speeds
        return (torch.cat([angles.sin(), angles.cos()], 1) * self.position_scale).to(weight.dtype)

    def embed(self, tokens: Tensor, positions: Tensor) -> Tensor:
        x = positions.add(self.embed_tokens(tokens), alpha=math.sqrt(self.width))
        return F.dropout(x, self.dropout, self.training)

    def forward(
        self, tokens: Tensor, packing: Packing, *context: Tensor | Packing | None
    ) -> Tensor:
        """Padded tokens (B, T) to packed states (N, D)."""
        x = self.embed(packing.pack(tokens), self.sinusoids(tokens.size(1))[packing.positions])
        for layer in self.layers:
            x = layer(x, packing, *context)
        return self.layer_norm(x)


class Transformer(Network):
    model_type = "mixlingual"

    shape: TransformerShape

    def __init__(
        self, shape: TransformerShape, symbols: int, pad: int, dropout: Dropout = NO_DROPOUT
    ) -> None:
        super().__init__()
        self.shape, self.pad = shape, pad
        width = shape.encoder_embed_dim
        embedding = nn.Embedding(symbols, width)
        nn.init.normal_(embedding.weight, std=shape.input_scale / math.sqrt(width))
        encoder: list[Layer] = [EncoderLayer(shape, dropout) for _ in range(shape.encoder_layers)]
        decoder: list[Layer] = [DecoderLayer(shape, dropout) for _ in range(shape.decoder_layers)]
        self.encoder = Stack(embedding, encoder, shape, dropout.residual)
        self.decoder = Stack(embedding, decoder, shape, dropout.residual)

    @property
    def embedding(self) -> Tensor:
        """(V, D): the input embedding of both stacks, and the output layer."""
        return self.encoder.embed_tokens.weight

    @property
    def output_bias(self) -> None:
        return None

    def stacks(self) -> list[nn.ModuleList]:
        return [self.encoder.layers, self.decoder.layers]

    def encode(self, src_tokens: Tensor, count: int | None = None) -> tuple[Tensor, Packing]:
        source = Packing(src_tokens != self.pad, count)
        return self.encoder(src_tokens, source, source.key_mask), source

    def states(
        self,
        src_tokens: Tensor,
        prev_output_tokens: Tensor,
        counts: tuple[int | None, int | None] = (None, None),
    ) -> tuple[Tensor, Packing]:
        """The decoder's packed output (N, D). Both inputs are padded on the right.

        `counts` are the numbers of their real tokens, if those are known.
        """
        target = Packing(prev_output_tokens != self.pad, counts[1])
        return self.decoder(prev_output_tokens, target, *self.encode(src_tokens, counts[0])), target
