"""What the networks need in order to be fairseq models."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from itertools import zip_longest
from typing import Any, cast

import torch
import torch.nn.functional as F
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model_architecture
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.growth import grow_embedding
from fairseq_mixlingual.models.new_rows import NewRows
from fairseq_mixlingual.models.packing import Packing
from fairseq_mixlingual.models.shape import Shape
from fairseq_mixlingual.plugin.flags import flag
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

# A criterion's work on the packed states. It is done within `forward`, because
# --find-unused-parameters takes a weight that is used only afterwards for an unused one.
Loss = Callable[[Tensor, Packing], Any]


@dataclass
class TrainingConfig(FairseqDataclass):
    freeze_embeddings: bool = flag(
        False, "do not train the embeddings or the output layer, but for added pieces"
    )
    freeze_encoder_layers: int = flag(0, "do not train the encoder's lowest so many layers")
    freeze_decoder_layers: int = flag(0, "do not train the decoder's lowest so many layers")
    checkpoint_activations: bool = flag(
        False, "save memory by computing each layer again in the backward pass"
    )


class RegisteredModel(BaseFairseqModel):
    vocabulary: Vocabulary

    def freeze(self, cfg: TrainingConfig) -> None:
        frozen = list(self.embedding_weights()) if cfg.freeze_embeddings else []
        for side, stack in zip_longest(("encoder", "decoder"), self.stacks(), fillvalue=()):
            count = getattr(cfg, f"freeze_{side}_layers")
            if not 0 <= count <= len(stack):
                raise InputError(
                    f"--freeze-{side}-layers must be from 0 to {len(stack)}, not {count}"
                )
            frozen += [weight for layer in stack[:count] for weight in layer.parameters()]
        for weight in frozen:
            weight.requires_grad_(False)
        self._train_new_rows()

    def _train_new_rows(self) -> None:
        """A piece that the tokenizer has gained means nothing until its row is trained."""
        vocabulary, self.new_rows = self.vocabulary, nn.ModuleList()
        for weight in dict.fromkeys(self.embedding_weights()) if vocabulary.added_pieces else ():
            if len(weight) == len(vocabulary) and not weight.requires_grad:
                self.new_rows.append(rows := NewRows(weight, vocabulary.sizes[0]))
                rows.attach(self)

    @property
    def trained_outputs(self) -> Tensor:
        """The last rows of the output layer, which get a gradient: all, or only the new ones."""
        new = (
            each.rows
            for each in cast(list[NewRows], self.new_rows)
            if each.belongs_to(self.embedding)
        )
        return next(new, self.embedding)

    def checkpoint_activations(self) -> None:
        for stack in self.stacks():
            for layer in stack:
                layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    def get_normalized_probs(
        self, net_output: tuple[Tensor, Any], log_probs: bool, sample: Any = None
    ) -> Tensor:
        return (F.log_softmax if log_probs else F.softmax)(net_output[0], -1, dtype=torch.float32)

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """By now the task has checked that the weights' vocabulary is ours or an ancestor."""
        grow_embedding(state_dict, self.vocabulary)

    def prepare_for_inference_(self, cfg: Any) -> None:
        super().prepare_for_inference_(cfg)
        if cfg.common.bf16:  # fairseq-generate applies only --fp16
            self.bfloat16()


class Seq2SeqModel(RegisteredModel):
    def forward(
        self,
        src_tokens: Tensor,
        prev_output_tokens: Tensor,
        src_lengths: Tensor | None = None,
        counts: tuple[int | None, int | None] = (None, None),
        loss: Loss | None = None,
    ) -> Any:
        """Logits (B, T, V) as from any fairseq model, or else what `loss` returns."""
        states, packing = self.states(src_tokens, prev_output_tokens, counts)
        if loss:
            return loss(states, packing)
        if getattr(self, "gives_logits", False):
            return packing.unpack(states), {}
        return F.linear(packing.unpack(states), self.embedding, self.output_bias), {}


def require_task(task: Any, name: str, user: str) -> None:
    if getattr(task, "name", None) != name:
        raise InputError(f"{user} needs `--task {name}`")


def register_architectures(model: str, shapes: Mapping[str, Shape]) -> None:
    for name, shape in shapes.items():
        register_model_architecture(model, name)(partial(_fill_defaults, shape))


def _fill_defaults(shape: Shape, args: Any) -> None:
    for name, value in asdict(shape).items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)
