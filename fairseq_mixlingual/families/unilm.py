"""UniLM (Dong et al. 2019): one stack of layers, which a mask makes an encoder or a decoder."""

from typing import TYPE_CHECKING, Any

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.families.family import Family
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Framing, SegmentFraming
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from fairseq_mixlingual.models.network import Network
    from fairseq_mixlingual.runtime.context import DecoderContext
    from fairseq_mixlingual.search.beam_search import Decoder


class UniLMFamily(Family):
    model_type, name = "unilm", "UniLM"
    search = SearchSettings(beam=5, no_repeat_ngram_size=3).changed(length_offset=5)
    task, objectives = "unilm", UNILM_OBJECTIVES

    def build(self, shape: Any, task: TaskState) -> "Network":
        from fairseq_mixlingual.models.unilm import UniLM

        return UniLM(shape, len(task.vocabulary), task.vocabulary.pad)

    def decoder(self, network: Any, src_tokens: "Tensor", context: "DecoderContext") -> "Decoder":
        from fairseq_mixlingual.runtime.unilm_decoder import UniLMDecoder

        return UniLMDecoder(network, src_tokens, context)

    def framing(self, vocabulary: Vocabulary) -> Framing:
        return SegmentFraming(vocabulary)

    def training_lengths(
        self, shape: Any, task: TaskState, source: int, target: int
    ) -> tuple[int, int]:
        """One table of positions holds both."""
        target = min(target, shape.max_positions // 4)
        return min(max(task.max_source_positions, source), shape.max_positions - target), target
