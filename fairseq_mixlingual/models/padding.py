"""Padding examples into tensors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.vocabulary.framing import Frame
from fairseq_mixlingual.vocabulary.vocabulary import Tokens


def pad_rows(
    rows: Sequence[Tokens | list[int]],
    pad: int,
    before: Sequence[int] = (),
    after: Sequence[int] = (),
) -> Tensor:
    """One tensor (rows, longest), padded on the right, with fixed symbols around each row."""
    start = len(before)
    padded = np.full((len(rows), start + max(map(len, rows)) + len(after)), pad, np.int64)
    padded[:, :start] = before
    for number, row in enumerate(rows):
        end = start + len(row)
        padded[number, start:end] = row
        padded[number, end : end + len(after)] = after
    return torch.from_numpy(padded)


def pad_sources(sources: Sequence[Tokens], frames: Sequence[Frame], pad: int) -> Tensor:
    """The encoder's input: each source in its frame."""
    framed = zip(sources, frames, strict=True)
    return pad_rows([[*f.before, *source.tolist(), *f.after] for source, f in framed], pad)
