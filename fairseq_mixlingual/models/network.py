"""What the search and the checkpoints need of every network."""

from collections.abc import Iterator, Mapping
from typing import Any

from torch import Tensor, nn

UNLIMITED = 2**31


class Network(nn.Module):
    shape: Any  # one of `shape.Shape`'s kinds
    model_type: str  # that of its family

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Take a checkpoint's weights, to generate with."""
        self.load_state_dict(weights)

    def max_output_length(self, source: int) -> int:
        """The most tokens of text that can follow so many of a source."""
        return UNLIMITED

    @property
    def cached_values(self) -> int:
        """How many numbers a search keeps for each token that it has read: keys and values."""
        return 2 * len(self.stacks()[-1]) * next(self.embedding_weights()).size(1)

    def embedding_weights(self) -> Iterator[Tensor]:
        """Those with a row for each symbol or position."""
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                yield module.weight

    def stacks(self) -> list[nn.ModuleList]:
        """The encoder's layers, and then the decoder's if there is one."""
        raise NotImplementedError
