"""Running a checkpoint with torch. An exported model has an engine of its own."""

import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.engines.engine import Searcher
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.engines.refilling import RefillingSearch
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import family_of, load_network
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.search.options import OPTIONS
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


def checked_device(device: str | None, precision: str | None) -> torch.device:
    """By default, the GPU if there is one."""
    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        probe = torch.zeros(1, device=device)
        probe.item()
    except (AssertionError, ImportError, RuntimeError):
        raise InputError(f"there is no free device {device!r} here; try cpu") from None
    if precision == "int8" and not probe.is_cpu:
        raise InputError("--precision int8 runs on a CPU; use bf16, or add --device cpu")
    return probe.device


def does_not_fit(device: torch.device) -> InputError:
    return InputError(
        f"the model does not fit in the free memory of {device}; free some, or add --device cpu"
    )


class TorchEngine:
    """See `engine.Engine`."""

    supports = frozenset(OPTIONS)

    def __init__(
        self,
        model: Network,
        task: TaskState,
        parameters: int,
        device: torch.device,
        kernels: Kernels,
    ) -> None:
        try:
            self.model = model.to(device)
        except torch.OutOfMemoryError:
            raise does_not_fit(device) from None
        self.task, self.parameters, self.device, self.kernels = task, parameters, device, kernels
        family = family_of(model.model_type)
        self.framing, self.defaults = family.framing(task.vocabulary), family.default_search(task)

    @classmethod
    def of(
        cls, checkpoint: Checkpoint, device: str | None, precision: str | None = None
    ) -> "TorchEngine":
        place, size = checked_device(device, precision), checkpoint.parameters
        return cls(load_network(checkpoint), checkpoint.task, size, place, Kernels(precision))

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Searcher:
        vocabulary, common = self.task.vocabulary, self.task.shortlists.get(route.target)
        generator = Generator(
            [self.model], vocabulary, route, settings, shortlist, self.kernels, common
        )
        return RefillingSearch(generator, self.device, self.parameters)
