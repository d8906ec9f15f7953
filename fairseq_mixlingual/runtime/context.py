"""What a decoder is started with, beside its network and the sources."""

from typing import Any, NamedTuple

from torch import Tensor

from fairseq_mixlingual.runtime.kernels import Kernels
from fairseq_mixlingual.vocabulary.framing import Frame, Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


class DecoderContext(NamedTuple):
    vocabulary: Vocabulary
    route: Route
    frame: Frame
    outputs: slice | Tensor  # the rows of the output layer to use
    kernels: Kernels
    waiting: list[Any] | None = None  # shared by the decoders that take their steps together
