"""Summarizing from Python. It needs torch, but does not import fairseq."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from fairseq_mixlingual.checkpoint import Checkpoint
from fairseq_mixlingual.data.batching import pad_rows, split_into_batches
from fairseq_mixlingual.decoding.generator import Generator
from fairseq_mixlingual.decoding.search import SearchSettings
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.objectives.routes import choose_route
from fairseq_mixlingual.readers.scripts import fits_language
from fairseq_mixlingual.store.vocabulary import Tokens
from fairseq_mixlingual.task_state import TaskState

logger = logging.getLogger(__name__)

TOKENS_A_ROW = 512  # batches of longer articles have fewer rows


class Summarizer:
    """A trained model. Make one with `Summarizer.load`."""

    def __init__(self, model: Transformer, task: TaskState) -> None:
        self._model, self._task = model, task

    @classmethod
    def load(cls, path: str | Path, device: str | torch.device | None = None) -> "Summarizer":
        """Load a checkpoint onto a device: by default the GPU, if there is one."""
        checkpoint = Checkpoint(path)
        if device is None:
            device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            torch.empty(0, device=device)
        except (AssertionError, RuntimeError):
            raise InputError(f"there is no device {str(device)!r} here; try cpu") from None
        return cls(checkpoint.model().to(device), checkpoint.task)

    @property
    def languages(self) -> list[str]:
        return list(self._task.vocabulary.languages)

    def summarize(
        self,
        texts: Iterable[str],
        target_lang: str | None = None,
        *,
        source_lang: str | None = None,
        objective: str | None = None,
        beam: int = 6,
        min_len: int = 1,
        max_len: int = 200,
        lenpen: float = 1.0,
        no_repeat_ngram_size: int = 0,
        batch_size: int = 32,
        progress: bool = False,
    ) -> list[str]:
        """One summary for each text, in order. An empty text gets an empty summary.

        The objective ("cls", "ms" or "mt") and the languages default to those that the checkpoint
        was trained on; where that leaves several choices, an InputError lists them. Lengths are in
        subword pieces.
        """
        if isinstance(texts, str):
            raise TypeError("`texts` is a list of strings; for one article, pass [article]")
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}")
        vocabulary = self._task.vocabulary
        flags = "--objective, --source-lang and --target-lang"
        route = choose_route(
            self._task.routes, vocabulary, objective, source_lang, target_lang, flags
        )
        settings = SearchSettings(
            beam, min_len, max_len, lenpen=lenpen, no_repeat_ngram_size=no_repeat_ngram_size
        )
        generator = Generator([self._model], vocabulary, route.objective, route.target, settings)

        sources = self._encode(list(texts), route.source)
        sizes = np.array([len(source) for source in sources], np.int64)
        longest_first = np.argsort(-sizes, kind="stable")  # so memory runs out at once, or never
        batches = split_into_batches(longest_first, sizes, batch_size * TOKENS_A_ROW, batch_size)
        summaries = [""] * len(sources)
        with tqdm(desc=str(route), total=len(sources), unit=" texts", disable=not progress) as bar:
            for batch in batches:
                tokens = pad_rows(
                    [sources[i] for i in batch], vocabulary.pad, after=[vocabulary.eos]
                )
                found = generator(tokens.to(self._model.embedding.device))
                for index, hypotheses in zip(batch, found, strict=True):
                    summaries[index] = vocabulary.decode(hypotheses[0].tokens)
                bar.update(len(batch))
        return summaries

    def _encode(self, texts: list[str], lang: str) -> list[Tokens]:
        sources = [self._task.vocabulary.encode(text, lang) for text in texts]
        room, total = self._task.max_source_positions - 1, len(texts)
        if cut := sum(len(source) > room for source in sources):
            logger.warning(f"{cut:,} of {total:,} texts are truncated to their first {room} tokens")
        if foreign := sum(fits_language(text, lang) is False for text in texts):
            logger.warning(f"{foreign:,} of {total:,} texts are read as {lang}, but do not look it")
        return [source[:room] for source in sources]
