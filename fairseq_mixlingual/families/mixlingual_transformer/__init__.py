"""The Transformer of Xu et al. (2020), whose decoder is told its task and language by tags."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families.family import Family
from fairseq_mixlingual.objectives.routes import main_route
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from fairseq_mixlingual.models.network import Network
    from fairseq_mixlingual.runtime.context import DecoderContext
    from fairseq_mixlingual.search.beam_search import Decoder


class MixlingualTransformer(Family):
    model_type, name = "mixlingual", "mixed-lingual Transformer"
    learning_rates = (1e-3, 3e-4)

    def build(self, shape: Any, task: TaskState) -> "Network":
        from fairseq_mixlingual.models.transformer import Transformer

        return Transformer(shape, len(task.vocabulary), task.vocabulary.pad)

    def decoder(self, network: Any, src_tokens: "Tensor", context: "DecoderContext") -> "Decoder":
        from fairseq_mixlingual.runtime.packed_decoder import PackedDecoder
        from fairseq_mixlingual.runtime.stacks import own_stacks

        return PackedDecoder(own_stacks, network, src_tokens, context)

    def shares_steps(self, network: Any, vocabulary: Vocabulary) -> bool:
        return True

    def ctranslate2_spec(self, network: Any, task: TaskState) -> Any:
        from fairseq_mixlingual.families.mixlingual_transformer.ctranslate2_spec import spec_of

        return spec_of(network, task)

    def transformers_network(self, network: Any, task: TaskState) -> Any:
        from fairseq_mixlingual.families.mixlingual_transformer import transformers_equivalent

        return transformers_equivalent.network(network, task)

    def transformers_tokenizer(self, task: TaskState, route: Route | None, folder: Path) -> Any:
        from fairseq_mixlingual.families.mixlingual_transformer import transformers_equivalent

        assert route
        return transformers_equivalent.tokenizer(task.vocabulary, route.source)

    def transformers_search(self, task: TaskState) -> SearchSettings:
        """transformers would let it write control symbols, and the pieces of later languages."""
        if not (route := main_route(task.routes)):
            raise InputError(
                "this model was not trained to summarize or translate; fine-tune it first"
            )
        vocabulary = task.vocabulary
        is_written = vocabulary.is_writable.copy()
        is_written[vocabulary.output_size(route.target) :] = False
        is_written[[vocabulary.eos, self.framing(vocabulary)(route).prompt[-1]]] = True
        suppressed = [vocabulary.symbols[index] for index in np.flatnonzero(~is_written)]
        return self.default_search(task).changed(suppressed=suppressed)
