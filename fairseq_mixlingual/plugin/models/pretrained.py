"""`--arch mixlingual_pretrained`: a public encoder-decoder as a fairseq model."""

from dataclasses import dataclass
from typing import Any, Optional

import torch
from fairseq.models import register_model
from torch import Tensor

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.models.growth import grow_embedding
from fairseq_mixlingual.models.lora import with_adapters
from fairseq_mixlingual.models.pretrained import Pretrained
from fairseq_mixlingual.models.shape import NO_LORA, PRETRAINED_ARCH, PretrainedShape
from fairseq_mixlingual.plugin.flags import flag, with_defaults
from fairseq_mixlingual.plugin.models.registered import Seq2SeqModel, TrainingConfig, require_task


@dataclass
class PretrainedModelConfig(TrainingConfig):
    dropout: Optional[float] = flag(
        None, "dropout, and the most in attention (default: the model's own)"
    )
    lora_rank: int = flag(0, "above 0, train only LoRA adapters of this rank on the linear layers")
    lora_scale: float = flag(NO_LORA.lora_scale, "factor on each adapter: LoRA's alpha over rank")


@register_model(PRETRAINED_ARCH, dataclass=PretrainedModelConfig)
class PretrainedModel(Pretrained, Seq2SeqModel):
    merged_start: dict[str, Tensor] | None = None

    @classmethod
    def build_model(cls, cfg: Any, task: Any) -> "PretrainedModel":
        require_task(task, "mixlingual", "a public model")
        cfg = with_defaults(PretrainedModelConfig, cfg)
        state: TaskState | None = task.loaded or (task.start and task.start.task)
        if not (state and state.network):
            raise InputError(
                f"--arch {PRETRAINED_ARCH} starts from a public model; write one with "
                "`mixlingual import`, and name it with --finetune-from-model"
            )
        # Layers that are dropped at random would leave the ranks with different gradients.
        overrides = {"encoder_layerdrop": 0.0, "decoder_layerdrop": 0.0}
        if cfg.dropout is not None:
            if not 0 <= cfg.dropout < 1:
                raise InputError(f"--dropout must be from 0 to under 1, not {cfg.dropout}")
            overrides |= {"dropout": cfg.dropout, "dropout_rate": cfg.dropout}
            for name in ("attention_dropout", "activation_dropout"):
                overrides[name] = min(cfg.dropout, state.network["config"].get(name, 0))
        shape = PretrainedShape.from_config(vars(cfg))
        model = cls(state.network, task.vocabulary, shape, **overrides)
        model.vocabulary = task.vocabulary
        model.gives_logits = not family_of(model.model_type).has_linear_head
        model.freeze(cfg)
        if not task.loaded and not torch.cuda.is_available():
            model.network.set_attn_implementation("eager")  # there, the fused backward is slow
        if cfg.checkpoint_activations:
            model.network.gradient_checkpointing_enable({"use_reentrant": False})
        if not task.loaded and task.start.shape != shape:
            model.merged_start = task.start.weights
        return model.train()

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """A run with other LoRA settings than its start gets new adapters, on merged weights."""
        if self.merged_start is not None:
            state_dict.clear()
            state_dict.update(with_adapters(self.merged_start, self.state_dict()))
            self.merged_start = None
        grow_embedding(state_dict, self.vocabulary)
