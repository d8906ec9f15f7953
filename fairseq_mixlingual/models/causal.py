"""A language model of transformers, such as a chat model, behind the interface of ours."""

from typing import Any

from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.models.positions import position_rows


class Causal(Network):
    model_type = "chat"

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.positions = position_rows(network.config.get_text_config().to_dict(), "decoder")

    def max_output_length(self, source: int) -> int:
        return self.positions - source

    @property
    def cached_values(self) -> int:
        config = self.network.config.get_text_config()
        heads = getattr(config, "num_attention_heads", 1)
        width = getattr(config, "head_dim", None) or config.hidden_size // heads
        shared = getattr(config, "num_key_value_heads", None) or heads
        return 2 * config.num_hidden_layers * shared * width
