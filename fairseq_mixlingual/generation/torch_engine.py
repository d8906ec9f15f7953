"""Running a checkpoint with torch. An exported model has an engine of its own."""

from collections.abc import Callable
from pathlib import Path

import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.generation.generator import Generator
from fairseq_mixlingual.generation.settings import MIXLINGUAL_SEARCH, UNILM_SEARCH, SearchSettings
from fairseq_mixlingual.models.padding import pad_rows
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.routes import Route
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


class TorchEngine:
    """See `summarizer.Engine`."""

    def __init__(self, path: str | Path, device: str | None) -> None:
        checkpoint = Checkpoint(path)
        self.device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            torch.empty(0, device=self.device)
        except (AssertionError, RuntimeError):
            raise InputError(f"there is no device {self.device!r} here; try cpu") from None
        self.model, self.task = checkpoint.model().to(self.device), checkpoint.task
        self.defaults = UNILM_SEARCH if isinstance(self.model, UniLM) else MIXLINGUAL_SEARCH

    def searcher(
        self, route: Route, settings: SearchSettings, shortlist: Tokens | None
    ) -> Callable[[list[Tokens]], list[list[int]]]:
        vocabulary = self.task.vocabulary
        generator = Generator(
            [self.model], vocabulary, route.objective, route.target, settings, shortlist
        )

        def search(sources: list[Tokens]) -> list[list[int]]:
            generator.check_room(max(map(len, sources)))
            tokens = pad_rows(sources, vocabulary.pad, after=[vocabulary.eos]).to(self.device)
            return [best.tokens for best, *_ in generator(tokens)]

        return search
