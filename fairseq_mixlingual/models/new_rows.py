"""Training the rows that a frozen embedding has gained, while the model's own rows stay."""

from typing import Any

import torch
from torch import Tensor, nn

NEW_ROWS = "new rows"  # fairseq passes an optimizer no names, but it keeps a weight's `param_group`


class NewRows(nn.Module):
    """The last rows of an embedding, as a weight of their own.

    The embedding holds a copy, so that all that reads it, and a checkpoint, need not know of this.
    The weight is the rows over `scale`, so that they move at a pace that suits their size.
    """

    def __init__(self, embedding: Tensor, first: int) -> None:
        super().__init__()
        self.first, self.scale = first, 1.0
        self._embedding = (embedding,)  # in a tuple, it is not a weight of this module too
        self.weight = nn.Parameter(embedding[first:].detach().clone())
        self.weight.param_group = NEW_ROWS  # type: ignore[attr-defined]

    def belongs_to(self, embedding: Tensor) -> bool:
        return self._embedding[0] is embedding

    @property
    def rows(self) -> Tensor:
        return self.scale * self.weight

    def attach(self, model: nn.Module) -> None:
        """Keep the copy current whenever the model runs, is saved or is loaded."""
        model.register_forward_pre_hook(self._write)
        model.register_state_dict_pre_hook(self._write)
        model.register_load_state_dict_post_hook(self._read)
        for module in model.modules():
            if isinstance(module, nn.Embedding) and self.belongs_to(module.weight):
                module.register_forward_hook(self._with_gradient, prepend=True)

    @torch.no_grad()
    def _read(self, *_: Any) -> None:
        """T5's values are hundreds of times those of other models. A power of 2 loses no bit."""
        (embedding,) = self._embedding
        size = embedding[: self.first].float().square().mean().sqrt()
        self.scale = 2.0 ** int(size.clamp(min=1).log2())
        self.weight.copy_(embedding[self.first :] / self.scale)

    @torch.no_grad()
    def _write(self, *_: Any) -> None:
        torch.mul(self.weight, self.scale, out=self._embedding[0][self.first :])

    def _with_gradient(self, lookup: Any, inputs: tuple[Any, ...], found: Tensor) -> Tensor:
        """The same values, through which the gradient reaches the weight."""
        if not torch.is_grad_enabled():
            return found
        (ids,) = inputs
        rows = self.scale * nn.functional.embedding((ids - self.first).clamp(min=0), self.weight)
        rows = rows * (ids >= self.first)[..., None] * getattr(lookup, "embed_scale", 1.0)
        return found + (rows - rows.detach()).to(found.dtype)

    def _save_to_state_dict(self, *args: Any, **kwargs: Any) -> None:
        pass

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        pass
