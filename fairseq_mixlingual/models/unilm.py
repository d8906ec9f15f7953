"""UniLM: one BERT-shaped Transformer, whose attention mask says what kind of model it is.

Shapes are those of `layers`.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_mixlingual.models.layers import EncoderLayer, layer_norm
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.models.packing import Packing
from fairseq_mixlingual.models.shape import NO_DROPOUT, Dropout, UniLMShape
from fairseq_mixlingual.objectives.unilm import Mode

SEGMENTS = 6


def attention_mask(modes: Tensor, first_lengths: Tensor, lengths: Tensor, width: int) -> Tensor:
    """(B, 1, T, T): whether a position may look at another. The arguments have a value a row.

    Under every mode a position sees one run of positions, from `start` up to `stop`.
    """
    places = torch.arange(width, device=modes.device)
    modes, first_lengths, lengths = modes[:, None], first_lengths[:, None], lengths[:, None]
    own = places.minimum(lengths - 1)  # padding looks where the last token does
    start = torch.where(modes == Mode.RIGHT_TO_LEFT, own, 0)
    stop = torch.where(modes == Mode.LEFT_TO_RIGHT, own + 1, lengths)
    stop = torch.where(modes == Mode.SEQ2SEQ, first_lengths.maximum(own + 1), stop)
    return ((start[..., None] <= places) & (places < stop[..., None]))[:, None]


class UniLM(Network):
    model_type = "unilm"

    shape: UniLMShape

    def __init__(
        self, shape: UniLMShape, symbols: int, pad: int, dropout: Dropout = NO_DROPOUT
    ) -> None:
        super().__init__()
        self.shape, self.pad, self.dropout = shape, pad, dropout.residual
        width = shape.encoder_embed_dim
        self.embed_tokens = nn.Embedding(symbols, width)
        self.embed_positions = nn.Embedding(shape.max_positions, width)
        self.embed_segments = nn.Embedding(SEGMENTS, width)
        self.embed_norm = layer_norm(shape)
        self.layers = nn.ModuleList(
            EncoderLayer(shape, dropout) for _ in range(shape.encoder_layers)
        )
        self.head, self.head_norm = nn.Linear(width, width), layer_norm(shape)
        self.output_bias = nn.Parameter(torch.zeros(symbols))
        self.pooler, self.next_sentence = nn.Linear(width, width), nn.Linear(width, 2)
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=0.55 / width**0.5)  # BERT's 0.02 at its 768
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    @property
    def embedding(self) -> Tensor:
        """(V, D): the input embedding, and the output layer."""
        return self.embed_tokens.weight

    def max_output_length(self, source: int) -> int:
        return self.shape.max_positions - source - 3  # [SOS], and an [EOS] for each segment

    def stacks(self) -> list[nn.ModuleList]:
        return [self.layers]

    def embed(self, tokens: Tensor, positions: Tensor, segments: Tensor, tags: Tensor) -> Tensor:
        """The target segment of seq2seq is told its language, by adding that language's tag."""
        x = self.embed_tokens(tokens) + self.embed_positions(positions)
        x = x + self.embed_segments(segments)
        x = x + self.embed_tokens(tags) * (segments == Mode.SEQ2SEQ + 1)[..., None]
        return F.dropout(self.embed_norm(x), self.dropout, self.training)

    def inputs(
        self,
        tokens: Tensor,
        modes: Tensor,
        first_lengths: Tensor,
        tags: Tensor,
        count: int | None = None,
    ) -> tuple[Tensor, Packing, Tensor]:
        """What the first layer takes: packed states (N, D), their packing, and the mask."""
        packing = Packing(tokens != self.pad, count)
        rows, positions = packing.rows, packing.positions
        segments = modes[rows] + (positions >= first_lengths[rows])
        x = self.embed(packing.pack(tokens), positions, segments, tags[rows])
        lengths = packing.present.sum(1)
        return x, packing, attention_mask(modes, first_lengths, lengths, tokens.size(1))

    def states(
        self,
        tokens: Tensor,
        modes: Tensor,
        first_lengths: Tensor,
        tags: Tensor,
        count: int | None = None,
    ) -> tuple[Tensor, Packing]:
        """Tokens (B, T), padded on the right, to packed states (N, D). The rest are (B,).

        `count` is N, if that is known.
        """
        x, packing, mask = self.inputs(tokens, modes, first_lengths, tags, count)
        for layer in self.layers:
            x = layer(x, packing, mask)
        return x, packing

    def before_output(self, states: Tensor) -> Tensor:
        """Times the embedding, plus `output_bias`, this gives the logits of a hidden token."""
        return self.head_norm(F.gelu(self.head(states)))

    def next_sentence_logits(self, first_states: Tensor) -> Tensor:
        """(B, 2) from the states of [SOS]. As in BERT, class 0 says that S2 follows S1."""
        return self.next_sentence(self.pooler(first_states).tanh())
