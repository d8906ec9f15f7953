"""A public model as its packed layers alone. It needs no transformers, and no second copy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_mixlingual.files import tensor_file
from fairseq_mixlingual.files.tensor_file import Place
from fairseq_mixlingual.models.layers import Block
from fairseq_mixlingual.models.network import Network
from fairseq_mixlingual.runtime import blocks
from fairseq_mixlingual.runtime.kernels import Dense, Kernels
from fairseq_mixlingual.runtime.native.panels import Panels
from fairseq_mixlingual.runtime.stacks import Heads, Layer, Stack, Sublayer

DTYPES = {str(each): each for each in (torch.float32, torch.bfloat16, torch.int8, torch.int32)}


class Parts(NamedTuple):
    """All that a search needs of a network."""

    model_type: str
    pad: int
    max_output_length: int
    output: Any  # the product for all symbols; it is the largest, so it is packed first
    stacks: Sequence[Stack]
    embedding: Tensor  # its weights again, for a shortlist
    output_bias: Tensor | None


KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(Parts, Stack, Layer, Sublayer, Heads, Panels),
        *(blocks.Activation, blocks.LayerNorm, blocks.RMSNorm, blocks.Unchanged),
        *(blocks.Embedding, blocks.LearntPositions, blocks.Sinusoids, blocks.RelativeBias),
    )
}


class Prepared(Network):
    runs_packed = True

    def __init__(self, parts: Parts, kernels: Kernels) -> None:
        super().__init__()
        self.model_type, self.pad, self.parts = parts.model_type, parts.pad, parts
        self.embedding = nn.Parameter(parts.embedding, requires_grad=False)
        self.output_bias = parts.output_bias
        kernels.adopt_output(self, parts.output)

    def max_output_length(self, source: int) -> int:
        return self.parts.max_output_length

    @property
    def cached_values(self) -> int:
        decoder = self.parts.stacks[-1]
        return 2 * len(decoder.layers) * decoder.heads.number * decoder.heads.width


@dataclass(frozen=True)
class Unmade:
    """It stands for a product, until its weights are written."""

    layers: Sequence[nn.Module]

    def __call__(self, x: Tensor) -> Tensor:
        raise TypeError("it is only there to be written")


class UnmadeKernels(Kernels):
    def linear(self, *layers: nn.Module) -> Block:
        return Unmade(layers)


class Writer:
    """It writes each tensor once, and gives the record that `Loader` reads."""

    def __init__(self, file: IO[bytes], kernels: Kernels, device: torch.device) -> None:
        self._file, self._kernels, self._device = file, kernels, device
        self._shared: dict[tuple[Any, ...], dict[str, Any]] = {}

    def record_of(self, part: Any) -> Any:
        if isinstance(part, Unmade):
            part = self._kernels.joined(part.layers)
        if isinstance(part, Dense):
            if self._device.type == "cpu" and part.suits_panels:
                fields = vars(Panels.of(*part)).values()
                return {"kind": Panels.__name__, "fields": self._write_all(fields)}
            return {"dense": self._write_all(part)}
        if isinstance(part, Tensor):
            key = part.data_ptr(), part.shape, part.stride(), part.dtype
            if key not in self._shared:
                self._shared[key] = self._write(part)
            return self._shared[key]
        if KINDS.get(type(part).__name__) is type(part):
            values = part if isinstance(part, tuple) else vars(part).values()
            return {"kind": type(part).__name__, "fields": list(map(self.record_of, values))}
        if isinstance(part, list):
            return list(map(self.record_of, part))
        if callable(part):
            raise NotImplementedError(f"{part} is no block")
        return part

    def _write_all(self, fields: Iterable[Any]) -> list[Any]:
        """They are let go afterwards, so another tensor may come to have their address."""
        return [self._write(each) if isinstance(each, Tensor) else each for each in fields]

    def _write(self, tensor: Tensor) -> dict[str, Any]:
        place = tensor_file.append(self._file, _bytes_of(tensor.detach().cpu().contiguous()))
        return {"place": place, "dtype": str(tensor.dtype), "shape": list(tensor.shape)}


class Loader:
    """Weights that a library must pack are read and let go. All other tensors are mapped."""

    def __init__(self, reader: tensor_file.Reader, device: torch.device) -> None:
        self._reader, self._device = reader, device
        self._mapped: dict[Place, Tensor] = {}

    def part_of(self, record: Any) -> Any:
        if isinstance(record, list):
            return list(map(self.part_of, record))
        if not isinstance(record, dict):
            return record
        if "dense" in record:
            return Dense(*(each and self._read(each) for each in record["dense"])).product()
        if "kind" in record:
            return KINDS[record["kind"]](*map(self.part_of, record["fields"]))
        if (place := Place(*record["place"])) not in self._mapped:
            values = torch.frombuffer(self._reader.mapped(place), dtype=DTYPES[record["dtype"]])
            self._mapped[place] = values.view(record["shape"]).to(self._device)
        return self._mapped[place]

    def _read(self, record: dict[str, Any]) -> Tensor:
        tensor = torch.empty(record["shape"], dtype=DTYPES[record["dtype"]])
        self._reader.read_into(_bytes_of(tensor), Place(*record["place"]))
        return tensor.to(self._device)


def _bytes_of(tensor: Tensor) -> memoryview:
    return tensor.view(-1).view(torch.uint8).numpy().data
