"""BART, whose layers mBART, M2M-100, Marian and PEGASUS have too."""

from typing import TYPE_CHECKING, Any, ClassVar

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families.public import Pretraining, PublicFamily, Published, converted
from fairseq_mixlingual.vocabulary.framing import Route

if TYPE_CHECKING:
    from fairseq_mixlingual.runtime.blocks import LearntPositions, Sinusoids
    from fairseq_mixlingual.runtime.kernels import Kernels
    from fairseq_mixlingual.runtime.stacks import Stack

ENGLISH_TOKENIZERS = ("BartTokenizer", "RobertaTokenizer", "PegasusTokenizer")


class Bart(PublicFamily):
    """Those of its kin that end with a norm normalize before each sublayer."""

    model_type, name = "bart", "BART"
    ctranslate2_loader: ClassVar[str] = "BartLoader"

    def pretraining(self, model: Published) -> Pretraining:
        """BART's own vocabulary is English. With another, as in Chinese BART, nothing tells."""
        is_english = type(model.tokenizer).__name__ in ENGLISH_TOKENIZERS
        if is_english:
            return Pretraining("ms", [Route("ms", "en", "en")])
        return super().pretraining(model)

    def packed_stack(self, half: Any, kernels: "Kernels") -> "Stack":
        from fairseq_mixlingual.runtime.blocks import Activation, Embedding, LayerNorm, Unchanged
        from fairseq_mixlingual.runtime.stacks import Heads, Stack, fairseq_layer

        attention, norm_first = half.layers[0].self_attn, hasattr(half, "layer_norm")
        activation = Activation.named(half.config.activation_function)
        layers = [fairseq_layer(layer, kernels) for layer in half.layers]
        tokens, norm = half.embed_tokens, getattr(half, "layernorm_embedding", None)
        scale = getattr(tokens, "embed_scale", 1.0) * getattr(half, "embed_scale", 1.0)
        return Stack(
            Embedding(tokens.weight, scale, self.positions(half), norm and LayerNorm.of(norm)),
            [layer._replace(norm_first=norm_first, activation=activation) for layer in layers],
            Heads(attention.num_heads, attention.head_dim, attention.scaling),
            LayerNorm.of(half.layer_norm) if norm_first else Unchanged(),
        )

    def positions(self, half: Any) -> "LearntPositions | Sinusoids":
        from fairseq_mixlingual.runtime.blocks import LearntPositions

        table = half.embed_positions
        return LearntPositions(table.weight, getattr(table, "offset", 0))

    def ctranslate2_spec(self, network: Any, task: TaskState) -> Any:
        config, (encoder, _) = network.network.config, network.halves
        if config.encoder_attention_heads != config.decoder_attention_heads:
            raise InputError(
                "CTranslate2 needs an encoder and a decoder with equal heads; use the checkpoint"
            )
        # Its converter reads these, which transformers 5 no longer sets.
        config.normalize_before = hasattr(encoder, "layer_norm")
        config.normalize_embedding = hasattr(encoder, "layernorm_embedding")
        return converted(self.ctranslate2_loader, network)
