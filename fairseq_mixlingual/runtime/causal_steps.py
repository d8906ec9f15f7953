"""What makes a step of transformers' language models cheap for a padded batch.

Left alone, each step copies all keys and values to append one more, and then once for each of the
heads that share them.
"""

from functools import cache
from typing import Any

import torch.nn.functional as F
from torch import Tensor

from fairseq_mixlingual.models.transformers_library import import_transformers

ATTENTION = "mixlingual_sdpa"
SPARE_SLOTS = 64


def leave_room(kv_cache: Any) -> None:
    """In the layers that keep all their tokens. A layer of another kind stays as it is."""
    plain = import_transformers().cache_utils.DynamicLayer
    for layer in getattr(kv_cache, "layers", ()):
        if type(layer) is plain:
            layer.__class__ = _roomy_layer()


def share_keys_between_heads(network: Any) -> None:
    if network.config._attn_implementation == "sdpa":
        transformers = import_transformers()
        masks = transformers.AttentionMaskInterface
        transformers.AttentionInterface.register(ATTENTION, _attention)
        masks.register(ATTENTION, masks()["sdpa"])
        network.set_attn_implementation(ATTENTION)


@cache
def _roomy_layer() -> type:
    base: Any = import_transformers().cache_utils.DynamicLayer

    class RoomyLayer(base):
        """Its keys and values are the filled part of larger tensors."""

        keys: Tensor
        values: Tensor
        _filled: Tensor | None = None  # the keys as it left them; selecting rows replaces them
        _whole: list[Tensor]

        def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
            start, end = self.keys.size(2), self.keys.size(2) + keys.size(2)
            if self.keys is not self._filled or end > self._whole[0].size(2):
                room = 0, 0, 0, end - start + SPARE_SLOTS
                self._whole = [F.pad(each, room) for each in (self.keys, self.values)]
            for whole, new in zip(self._whole, (keys, values), strict=True):
                whole[:, :, start:end] = new
            self.keys, self.values = (whole[:, :, :end] for whole in self._whole)
            self._filled = self.keys
            return self.keys, self.values

    return RoomyLayer


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **options: Any
) -> tuple[Tensor, None]:
    """For one token, the heads that share keys are like as many tokens of one head."""
    batch, heads, length, width = query.shape
    has_one_mask = attention_mask is None or attention_mask.size(1) == 1
    if length > 1 or not has_one_mask or options.get("position_bias") is not None:
        usual = import_transformers().AttentionInterface()["sdpa"]
        return usual(module, query, key, value, attention_mask, **options)
    grouped = query.reshape(batch, key.size(1), -1, width)
    mixed = F.scaled_dot_product_attention(
        grouped, key, value, attention_mask, scale=options.get("scaling")
    )
    return mixed.reshape(batch, 1, heads, -1), None
