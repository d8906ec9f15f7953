"""Searching many sources with a batch that stays full: as texts finish, others join it."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from fairseq_mixlingual.engines import memory
from fairseq_mixlingual.engines.batching import TOKENS_A_ROW
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.mixture.batches import split_into_batches
from fairseq_mixlingual.models.gpu import release_gpu_memory, without_cudnn_attention
from fairseq_mixlingual.models.padding import pad_sources
from fairseq_mixlingual.runtime import native
from fairseq_mixlingual.search.beam_search import Steps
from fairseq_mixlingual.search.hypotheses import Hypothesis, SourceConstraints
from fairseq_mixlingual.vocabulary.vocabulary import Tokens

logger = logging.getLogger(__name__)

GROUPS = 4  # in a batch. Texts join a group at a time, since each costs some Python at every step
WORTH_REFILLING = 20_000_000  # parameters; a smaller model's step is mostly that Python
USED_SHARE = 0.5  # of the free memory; the rest is for the encoder, and for other programs
LOGIT_COPIES = 3
LEAST_BYTES, USUAL_BATCH = 2**28, 32


@dataclass
class _Group:
    indices: list[int]
    bytes: int  # it keeps them until its last text has finished
    steps: Steps
    open: int


class RefillingSearch:
    """See `engine.Searcher`."""

    def __init__(self, generator: Generator, device: torch.device, parameters: int) -> None:
        self._generator, self._device, self._parameters = generator, device, parameters
        self._most_texts = 2**31  # it is halved when they do not fit

    @torch.inference_mode()
    @without_cudnn_attention()
    def __call__(
        self,
        sources: list[Tokens],
        constraints: Sequence[SourceConstraints] = (),
        batch_size: int = 32,
    ) -> list[list[Hypothesis]]:
        if batch_size < 1:
            raise InputError(f"--batch-size must be at least 1, not {batch_size}")
        self._generator.check_max_length(max(map(len, sources), default=0))
        found: dict[int, list[Hypothesis]] = {}
        while len(found) < len(sources):
            size = min(batch_size, self._most_texts)
            try:
                self._search(sources, constraints, size, found)
                break
            except (MemoryError, RuntimeError) as error:
                size = min(size, len(sources) - len(found))
                if size == 1 or not memory.is_out_of_memory(error):
                    raise
            self._most_texts = size // 2
            logger.info(f"a batch does not fit in memory, so it is halved to {self._most_texts}")
            release_gpu_memory()
        return [found[index] for index in range(len(sources))]

    def _search(
        self,
        sources: list[Tokens],
        constraints: Sequence[SourceConstraints],
        batch_size: int,
        found: dict[int, list[Hypothesis]],
    ) -> None:
        """Adds the sources that `found` lacks, the longest first, so memory runs out early."""
        generator, sizes = self._generator, np.array([len(source) for source in sources])
        per_token, per_text = self._bytes()
        most_tokens = batch_size * TOKENS_A_ROW
        budget = min(
            int(USED_SHARE * memory.free_bytes(self._device)),
            most_tokens * per_token + batch_size * per_text,
        )
        if self._is_large_on_a_cpu:
            budget = min(budget, self._enough_bytes * batch_size // USUAL_BATCH)
        parts = GROUPS if self._refills else 1
        order = np.array([n for n in np.argsort(-sizes, kind="stable") if n not in found])
        costs = sizes * per_token + per_text
        due = deque(
            split_into_batches(order, costs, max(budget // parts, 1), -(-batch_size // parts))
        )

        groups: list[_Group] = []
        waiting: list[Any] = []
        while due or groups:
            while due:
                indices = due[0].tolist()
                cost = len(indices) * int(costs[indices[0]])
                fits = sum(each.open for each in groups) + len(indices) <= batch_size
                fits &= sum(each.bytes for each in groups) + cost <= budget
                if groups and not (fits and self._refills):
                    break
                frames, pad = [generator.frame] * len(indices), generator.vocabulary.pad
                tokens = pad_sources([sources[n] for n in indices], frames, pad).to(self._device)
                own = [constraints[n] for n in indices] if constraints else ()
                groups.append(
                    _Group(indices, cost, generator.start(tokens, own, waiting), len(indices))
                )
                due.popleft()
            groups = [group for group in groups if _advance(group, found)]

    @property
    def _refills(self) -> bool:
        """On a GPU, a step's time is that of its launches, which more groups would multiply."""
        return self._is_large_on_a_cpu and self._shares_steps

    @property
    def _is_large_on_a_cpu(self) -> bool:
        return self._device.type == "cpu" and self._parameters >= WORTH_REFILLING

    @property
    def _enough_bytes(self) -> int:
        """For a batch of the usual size. A CPU gains little speed from more."""
        bytes_a_parameter = 1.25 if self._is_int8 else 2.25
        return max(LEAST_BYTES, int(bytes_a_parameter * self._parameters))

    @property
    def _is_int8(self) -> bool:
        return self._generator.kernels.precision == "int8"

    @property
    def _shares_steps(self) -> bool:
        generator = self._generator
        return generator.family.shares_steps(generator.models[0], generator.vocabulary)

    def _bytes(self) -> tuple[int, int]:
        """Roughly, what a source's token takes, and what its text's output does."""
        generator, settings = self._generator, self._generator.settings
        beams = settings.nbest if settings.sampling else settings.beam
        token = 4 * generator.models[0].cached_values
        logits = 4 * LOGIT_COPIES * len(generator.vocabulary)
        if self._shares_steps and not settings.sampling:  # its beams share most keys and values
            source = token // 4 if self._is_int8 and native.library() else token
            return source, token * min(settings.max_len, TOKENS_A_ROW) + beams * logits
        return beams * token, beams * (token * min(settings.max_len, TOKENS_A_ROW) + logits)


def _advance(group: _Group, found: dict[int, list[Hypothesis]]) -> bool:
    """Whether it goes on after this step."""
    try:
        group.open = next(group.steps)
    except StopIteration as end:
        found.update(zip(group.indices, end.value, strict=True))
        return False
    return True
