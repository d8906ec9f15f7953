"""A public encoder-decoder: transformers' own network, behind the interface of ours."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from dataclasses import make_dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.models.dropout import FastDropout
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.models.packing import Packing
from fairseq_mixlingual.models.positions import position_rows
from fairseq_mixlingual.models.products import Linear
from fairseq_mixlingual.models.shape import NO_LORA, PretrainedShape
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


class Pretrained(Network):
    """Its weights are not set until a checkpoint is loaded."""

    runs_packed: bool | None = None  # whether our faster layers agree with it, once that is known
    gives_logits = False  # from `states`, if its output layer is more than a product

    def __init__(
        self,
        public: Mapping[str, Any],
        vocabulary: Vocabulary,
        shape: PretrainedShape = NO_LORA,
        **overrides: float,
    ) -> None:
        """`public` is `TaskState.network`. `overrides` replace values that its config has."""
        super().__init__()
        self.shape, self.pad = shape, vocabulary.pad
        self.prompt_length = len(vocabulary.conventions.prompt) if vocabulary.conventions else 1
        transformers = import_transformers()
        from transformers.initialization import no_init_weights

        settings = copy.deepcopy(public["config"])
        overrides |= dict.fromkeys(("vocab_size", "decoder_vocab_size"), len(vocabulary))
        halves = [settings[half] for half in ("encoder", "decoder") if settings.get(half)]
        for part in (settings, *halves):
            part |= {name: value for name, value in overrides.items() if name in part}
        self.output_rows = position_rows(settings, "decoder")
        config = transformers.CONFIG_MAPPING[settings["model_type"]].from_dict(settings)
        with no_init_weights():
            self.network = transformers.AutoModelForSeq2SeqLM.from_config(config, dtype="float32")
        self.ties, self.model_type = public["ties"], config.model_type
        self._tie()
        for module in list(self.network.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Dropout:
                    setattr(module, name, FastDropout(child.p))
        if shape.lora_rank:
            self._add_lora()
        for module in self.network.modules():
            if type(module) is nn.Linear:
                module.__class__ = Linear

    @property
    def embedding(self) -> Tensor:
        """(V, D): the output layer. In most families it is the input embedding too."""
        return self.network.get_output_embeddings().weight

    @property
    def output_bias(self) -> Tensor | None:
        bias = getattr(self.network, "final_logits_bias", None)
        return None if bias is None else bias[0]

    def load_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Weights in float32 stay mapped from their file, so a large model loads at once."""
        self.load_state_dict({name: each.float() for name, each in weights.items()}, assign=True)
        self._tie()

    def max_output_length(self, source: int) -> int:
        return self.output_rows - self.prompt_length

    def embedding_weights(self) -> Iterator[Tensor]:
        yield from super().embedding_weights()
        yield self.embedding

    @property
    def halves(self) -> tuple[Any, Any]:
        return self.network.get_encoder(), self.network.get_decoder()

    def stacks(self) -> list[nn.ModuleList]:
        return [
            next(child for child in half.children() if isinstance(child, nn.ModuleList))
            for half in self.halves
        ]

    def encode(self, src_tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The states (B, T, D) of sources that are padded on the right, and which are real."""
        present = (src_tokens != self.pad).long()
        encoder, inputs = self.network.get_encoder(), {"attention_mask": present}
        if "global_attention_mask" in inspect.signature(encoder.forward).parameters:
            # As LED's authors summarize, the first token sees all others and is seen by them.
            inputs["global_attention_mask"] = torch.zeros_like(present)
            inputs["global_attention_mask"][:, 0] = 1
        return encoder(input_ids=src_tokens, **inputs)[0], present

    def forward_decoder(self, tokens: Tensor, memory: Tensor, present: Tensor, **cache: Any) -> Any:
        """What transformers' own `forward` gives, with the `logits` (B, T, V)."""
        return self.network(
            encoder_outputs=_encoder_output()(memory),
            attention_mask=present,
            decoder_input_ids=tokens,
            **cache,
        )

    def decode(self, tokens: Tensor, memory: Tensor, present: Tensor) -> Tensor:
        """(B, T, D). Times the embedding, plus `output_bias`, this gives the logits."""
        states = self.network.get_decoder()(
            input_ids=tokens,
            encoder_hidden_states=memory,
            encoder_attention_mask=present,
            use_cache=False,
        )[0]
        scaled = getattr(self.network.config, "scale_decoder_outputs", False)  # the first T5s
        return states * states.size(-1) ** -0.5 if scaled else states

    def states(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, counts: object = None
    ) -> tuple[Tensor, Packing]:
        """As `Transformer.states`. T5 starts its output with padding, so all positions are kept."""
        inputs = prev_output_tokens, *self.encode(src_tokens)
        if self.gives_logits:
            states = self.forward_decoder(*inputs, use_cache=False).logits
        else:
            states = self.decode(*inputs)
        present = torch.ones_like(prev_output_tokens, dtype=torch.bool)
        return states.flatten(0, 1), Packing(present, present.numel())

    def _tie(self) -> None:
        for name, other in self.ties.items():
            module, _, attribute = name.rpartition(".")
            setattr(
                self.network.get_submodule(module), attribute, self.network.get_parameter(other)
            )

    def _add_lora(self) -> None:
        """Adapters on every linear layer but the output. All other weights are frozen."""
        peft, rank = import_extra("peft", "pretrained"), self.shape.lora_rank
        linear = [name for name, each in self.network.named_modules() if type(each) is nn.Linear]
        head = self.network.get_output_embeddings()
        config = peft.LoraConfig(
            r=rank,
            lora_alpha=self.shape.lora_scale * rank,
            target_modules=[
                name for name in linear if self.network.get_submodule(name) is not head
            ],
        )
        peft.inject_adapter_in_model(config, self.network)


@cache
def _encoder_output() -> Any:
    """transformers' `BaseModelOutput`, with the empty parts that some models pass on."""
    more = ("global_attentions", "router_logits", "router_probs")
    base = import_transformers().modeling_outputs.BaseModelOutput
    return make_dataclass("Encoded", [(name, Any, None) for name in more], bases=(base,))
