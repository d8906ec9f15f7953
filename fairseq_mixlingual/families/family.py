"""What the rest of the package may ask of a kind of model.

An export runs without torch, so a family imports that only inside the methods that need it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn

from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.objectives.table import OBJECTIVES, Table
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Framing, Route, framing_of
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

if TYPE_CHECKING:
    from torch import Tensor

    from fairseq_mixlingual.models.network import Network
    from fairseq_mixlingual.runtime.context import DecoderContext
    from fairseq_mixlingual.search.beam_search import Decoder


class Family(ABC):
    kinds: ClassVar[list[type["Family"]]] = []  # every subclass that has a `model_type`

    model_type: ClassVar[str]  # as transformers calls it, or else the start of its --arch names
    name: ClassVar[str]
    search: ClassVar[SearchSettings] = SearchSettings()

    # For `mixlingual train`
    task: ClassVar[str] = "mixlingual"
    objectives: ClassVar[Table] = OBJECTIVES
    learning_rates: ClassVar[tuple[float, float]] = (1e-4, 3e-5)  # of a small model, and a large
    # The same with --relative-steps, for a run with further text.
    relative_rates: ClassVar[tuple[float, float] | None] = None
    cpu_flags: ClassVar[Sequence[str]] = ()
    has_linear_head: ClassVar[bool] = True  # whether its logits are states times an embedding

    def __init_subclass__(cls) -> None:
        if "model_type" in vars(cls):
            Family.kinds.append(cls)

    @abstractmethod
    def build(self, shape: Any, task: TaskState) -> "Network":
        """Without its weights."""

    @abstractmethod
    def decoder(self, network: Any, src_tokens: "Tensor", context: "DecoderContext") -> "Decoder":
        """It has read the sources and its prompt."""

    def shares_steps(self, network: Any, vocabulary: Vocabulary) -> bool:
        """Whether its decoders of several batches can take each step together."""
        return False

    def framing(self, vocabulary: Vocabulary) -> Framing:
        return framing_of(vocabulary)

    def default_search(self, task: TaskState) -> SearchSettings:
        return self.search.changed(**task.search)

    def training_lengths(
        self, shape: Any, task: TaskState, source: int, target: int
    ) -> tuple[int, int]:
        """The positions to train with, given those that the data needs. It never reads less."""
        return max(task.max_source_positions, source), target

    def ctranslate2_spec(self, network: Any, task: TaskState) -> Any:
        """With its weights, and without a vocabulary."""
        self._refuse("CTranslate2")

    def transformers_network(self, network: Any, task: TaskState) -> Any:
        self._refuse("transformers")

    def transformers_tokenizer(self, task: TaskState, route: Route | None, folder: Path) -> Any:
        """`folder` may take its files."""
        self._refuse("transformers")

    def transformers_search(self, task: TaskState) -> SearchSettings:
        return self.default_search(task)

    def _refuse(self, library: str) -> NoReturn:
        raise InputError(
            f"{library} cannot run this {self.name}; summarize with the checkpoint itself"
        )
