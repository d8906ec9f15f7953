"""Which lines of which streams make up an epoch."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.mixture.shuffle import endless_shuffle
from fairseq_mixlingual.mixture.stream import Lines, Stream

LARGEST_DEFAULT_EPOCH = 1_000_000


class Schedule:
    """Every line of every stream, once and in order: for validation and generation."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        self.streams = streams

    def lines(self, epoch: int) -> list[Lines]:
        """For each stream, its lines in an epoch. The first epoch is 1."""
        return [stream.lines(np.arange(len(stream))) for stream in self.streams]


class Mixture(Schedule):
    """A fixed quota from each stream. A stream uses all its lines before it repeats one."""

    def __init__(
        self,
        streams: Sequence[Stream],
        weights: Mapping[str, float],
        temperature: float,
        epoch_size: int | None,
        seed: int,
    ) -> None:
        super().__init__(streams)
        self.seed = seed
        size = epoch_size or min(sum(map(len, streams)), LARGEST_DEFAULT_EPOCH)
        if size < len(streams):
            raise InputError(f"--epoch-size must be at least {len(streams)}, one for each stream")
        bounds = np.round(np.cumsum(_shares(streams, weights, temperature)) * (size - len(streams)))
        self.quotas: list[int] = (1 + np.diff(bounds, prepend=0)).astype(int).tolist()

    def lines(self, epoch: int) -> list[Lines]:
        drawn = []
        for stream, quota in zip(self.streams, self.quotas, strict=True):
            seed = zlib.crc32(f"{self.seed} {stream}".encode())
            positions = np.arange((epoch - 1) * quota, epoch * quota)
            drawn.append(stream.lines(endless_shuffle(positions, len(stream), seed)))
        return drawn


def _shares(
    streams: Sequence[Stream], weights: Mapping[str, float], temperature: float
) -> NDArray[np.float64]:
    """Objectives share the examples by weight, and an objective's streams by tempered size."""
    shares = np.zeros(len(streams))
    for objective, weight in weights.items():
        own = [n for n, stream in enumerate(streams) if stream.route.objective == objective]
        sizes = np.array([len(streams[n]) for n in own])
        pull = (sizes / sizes.max()) ** (1 / temperature) * [streams[n].corpus.weight for n in own]
        shares[own] = weight * pull / pull.sum()
    return shares / shares.sum()
