"""Any other encoder-decoder of transformers. It runs and trains through its own `forward`."""

from typing import TYPE_CHECKING, Any

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families.public import PublicFamily
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
    from fairseq_mixlingual.models.network import Network


class OtherEncoderDecoder(PublicFamily):
    name = "model"
    has_linear_head = False
    code_formats = ("{}",)

    def build(self, shape: Any, task: TaskState) -> "Network":
        if task.model_type() not in import_transformers().CONFIG_MAPPING:
            raise InputError(f"this transformers has no {task.model_type()} model; upgrade it")
        return super().build(shape, task)

    def runs_packed(self, network: Any, vocabulary: Vocabulary) -> bool:
        return False

    def check_logits(self, checkpoint: "Checkpoint") -> None:
        from fairseq_mixlingual.runtime.plain_decoder import steps_equal_whole

        try:
            network: Any = self.build(checkpoint.shape, checkpoint.task)
            network.load_weights(checkpoint.weights)
            is_reproduced = steps_equal_whole(network.eval(), checkpoint.task.vocabulary)
        except Exception:  # a model of another shape fails in its own way
            is_reproduced = False
        if not is_reproduced:
            raise InputError(
                f"{checkpoint.path} is a {checkpoint.model_type} model, whose logits our search "
                "cannot reproduce; run it in transformers, or name a model of another type"
            )
