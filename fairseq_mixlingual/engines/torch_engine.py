"""Running a checkpoint with torch. An exported model has an engine of its own."""

from collections.abc import Sequence

import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.engines.engine import Searcher
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.families import family_of, load_network
from fairseq_mixlingual.models.padding import pad_sources
from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.search.hypotheses import Hypothesis, SourceConstraints
from fairseq_mixlingual.search.options import OPTIONS
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class TorchEngine:
    """See `engine.Engine`."""

    supports = frozenset(OPTIONS)

    def __init__(
        self, checkpoint: Checkpoint, device: str | None, precision: str | None = None
    ) -> None:
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            on_cpu = torch.zeros(1, device=self.device).is_cpu
            torch.zeros(1, device=self.device).item()
        except (AssertionError, ImportError, RuntimeError):
            raise InputError(f"there is no device {self.device!r} here; try cpu") from None
        if precision == "int8" and not on_cpu:
            raise InputError("--precision int8 runs on a CPU; use bf16, or add --device cpu")
        self.model, self.task = load_network(checkpoint).to(self.device), checkpoint.task
        self.kernels, family = Kernels(precision), family_of(checkpoint.model_type)
        self.parameters = checkpoint.parameters
        self.framing = family.framing(self.task.vocabulary)
        self.defaults = family.default_search(self.task)

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Searcher:
        vocabulary, common = self.task.vocabulary, self.task.shortlists.get(route.target)
        generator = Generator(
            [self.model], vocabulary, route, settings, shortlist, self.kernels, common
        )

        def search(
            sources: list[Tokens], constraints: Sequence[SourceConstraints] = ()
        ) -> list[list[Hypothesis]]:
            generator.check_max_length(max(map(len, sources)))
            tokens = pad_sources(sources, [generator.frame] * len(sources), vocabulary.pad)
            return generator(tokens.to(self.device), constraints)

        return search
