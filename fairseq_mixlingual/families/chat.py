"""Chat models. A source is the whole conversation, in the model's own template."""

from typing import TYPE_CHECKING, Any

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families.family import Family
from fairseq_mixlingual.families.public import PublicFamily
from fairseq_mixlingual.vocabulary.framing import Frame, Framing, Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from fairseq_mixlingual.models.network import Network
    from fairseq_mixlingual.runtime.context import DecoderContext
    from fairseq_mixlingual.search.beam_search import Decoder


class NoFraming(Framing):
    def _frame(self, route: Route) -> Frame:
        return Frame([], [], [])


class Chat(Family):
    """Its own settings are for talk: they sample, and penalize the article's words as repeats."""

    model_type, name = "chat", "chat model"
    search = PublicFamily.search.changed(max_len=320)

    def build(self, shape: Any, task: TaskState) -> "Network":
        raise InputError("a chat model has no checkpoint; name the model itself")

    def framing(self, vocabulary: Vocabulary) -> Framing:
        return NoFraming(vocabulary)

    def decoder(self, network: Any, src_tokens: "Tensor", context: "DecoderContext") -> "Decoder":
        from fairseq_mixlingual.runtime.causal_decoder import CausalDecoder

        return CausalDecoder(network, src_tokens, context)
