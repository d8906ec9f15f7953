"""T5, Flan-T5 and mT5, which are told each task by an instruction."""

from typing import TYPE_CHECKING, Any, ClassVar

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.families.public import Pretraining, PublicFamily, converted
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.vocabulary.framing import Route

if TYPE_CHECKING:
    from fairseq_mixlingual.runtime.kernels import Kernels
    from fairseq_mixlingual.runtime.stacks import Stack


class T5(PublicFamily):
    """Its weights are larger than those of the other public models, and take larger steps."""

    model_type, name = "t5", "T5"
    pretrained_on = Pretraining(
        "mlm", [Route("ms", "en", "en"), *(Route("mt", "en", lang) for lang in ("de", "fr", "ro"))]
    )
    learning_rates = (1e-3, 3e-4)
    cpu_flags = ("--freeze-embeddings",)  # they are too large to move at this rate
    ctranslate2_loader: ClassVar[str] = "T5Loader"

    def packed_stack(self, half: Any, kernels: "Kernels") -> "Stack":
        from fairseq_mixlingual.families.t5.packed_layers import t5_stack

        return t5_stack(half, kernels)

    def ctranslate2_spec(self, network: Any, task: TaskState) -> Any:
        spec = converted(self.ctranslate2_loader, network)
        spec.config.layer_norm_epsilon = network.network.config.layer_norm_epsilon
        return spec


class MT5(T5):
    model_type, name = "mt5", "mT5"
    pretrained_on = Pretraining("mlm", [Route("mlm", ANY, ANY)])
    ctranslate2_loader = "MT5Loader"
