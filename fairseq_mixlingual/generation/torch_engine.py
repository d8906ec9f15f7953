"""Running a checkpoint with torch. An exported model has an engine of its own."""

from collections.abc import Callable

import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.families import family_of, load_network
from fairseq_mixlingual.generation.generator import Generator
from fairseq_mixlingual.generation.settings import SearchSettings
from fairseq_mixlingual.models.padding import pad_sources
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class TorchEngine:
    """See `stages.Engine`."""

    def __init__(self, checkpoint: Checkpoint, device: str | None) -> None:
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            torch.empty(0, device=self.device)
        except (AssertionError, RuntimeError):
            raise InputError(f"there is no device {self.device!r} here; try cpu") from None
        self.model, self.task = load_network(checkpoint).to(self.device), checkpoint.task
        family = family_of(checkpoint.shape)
        self.framing, self.defaults = (
            family.framing(self.task.vocabulary),
            family.default_search(self.task),
        )

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Callable[[list[Tokens]], list[list[int]]]:
        vocabulary = self.task.vocabulary
        generator = Generator([self.model], vocabulary, route, settings, shortlist)

        def search(sources: list[Tokens]) -> list[list[int]]:
            generator.check_room(max(map(len, sources)))
            tokens = pad_sources(sources, [generator.frame] * len(sources), vocabulary.pad)
            return [best.tokens for best, *_ in generator(tokens.to(self.device))]

        return search
