"""Starting a public model from the cache, and putting it there."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.engines import model_cache
from fairseq_mixlingual.engines.torch_engine import TorchEngine, checked_device, does_not_fit
from fairseq_mixlingual.families import family_of, load_network
from fairseq_mixlingual.families.public import PublicFamily
from fairseq_mixlingual.files import tensor_file
from fairseq_mixlingual.runtime import native
from fairseq_mixlingual.runtime.kernels import Kernels, bytes_suit_panels, largest_byte
from fairseq_mixlingual.runtime.prepared import Loader, Parts, Prepared, UnmadeKernels, Writer

logger = logging.getLogger(__name__)

BYTES_A_WEIGHT = {"float32": 4, "bf16": 2, "int8": 1}


def open_prepared(
    model: str | Path, device: str | None, precision: str | None
) -> TorchEngine | None:
    """None unless the cache has it whole."""
    place = checked_device(device, precision)
    entry = model_cache.entry_of(model, _variant(place, precision))
    return _load(entry, place, precision, is_new=False) if entry else None


def open_and_prepare(
    model: str | Path, read: Callable[[], Checkpoint], device: str | None, precision: str | None
) -> TorchEngine:
    """It too runs from the cache, so that no later start differs from the first."""
    place = checked_device(device, precision)
    before = model_cache.entry_of(model, _variant(place, precision))
    with _warnings() as warnings:
        checkpoint = read()
    entry = checkpoint.task.network and model_cache.entry_of(model, _variant(place, precision))
    has_changed = Path(model).expanduser().exists() and entry != before  # as it was being read
    if entry and not has_changed and _save(checkpoint, entry, place, precision, warnings):
        del checkpoint  # its pages would count beside the packed weights
        if engine := _load(entry, place, precision, is_new=True):
            return engine
        checkpoint = read()
    return TorchEngine.of(checkpoint, device, precision)


def _variant(place: torch.device, precision: str | None) -> str:
    """All that decides the weights' layout. The machines of a cluster may differ in it."""
    loops = place.type == "cpu" and native.library() and native.instructions()
    if precision == "int8":
        return f"int8 to {largest_byte()}, {loops}, {bytes_suit_panels()}"
    return f"{precision or 'float32'}, {loops}"


@torch.inference_mode()
def _save(
    checkpoint: Checkpoint,
    entry: Path,
    place: torch.device,
    precision: str | None,
    warnings: list[str],
) -> bool:
    family, kernels = family_of(checkpoint.model_type), Kernels(precision)
    network: Any = load_network(checkpoint)
    if not (
        isinstance(family, PublicFamily) and family.runs_packed(network, checkpoint.task.vocabulary)
    ):
        return False
    size = checkpoint.parameters * BYTES_A_WEIGHT[precision or "float32"] + network.embedding.nbytes
    try:
        with model_cache.writing(entry, size) as file:
            parts = Parts(
                network.model_type,
                network.pad,
                network.max_output_length(0),
                kernels.dense(network.embedding, network.output_bias),
                family.packed_stacks(network, UnmadeKernels()),
                network.embedding,
                network.output_bias,
            )
            record = {
                "parts": Writer(file, kernels, place).record_of(parts),
                "task": checkpoint.task.to_dict() | {"origin": dict(checkpoint.task.origin)},
                "parameters": checkpoint.parameters,
                "warnings": warnings,
            }
            tensor_file.finish(file, record)
    except (NotImplementedError, OSError) as error:
        logger.debug(f"{checkpoint.path} is not kept in {entry.parent}: {error}")
        return False
    return True


def _load(
    entry: Path, place: torch.device, precision: str | None, is_new: bool
) -> TorchEngine | None:
    kernels = Kernels(precision)
    try:
        with open(entry, "rb") as file:
            reader = tensor_file.Reader(file)
            network = Prepared(Loader(reader, place).part_of(reader.record["parts"]), kernels)
    except torch.OutOfMemoryError:
        raise does_not_fit(place) from None
    except OSError:
        return None
    except ValueError as error:
        logger.warning(f"warning: {entry} is damaged ({error}), so the model is prepared again")
        with suppress(OSError):
            entry.unlink()
        return None
    model_cache.mark_as_used(entry)
    for warning in () if is_new else reader.record["warnings"]:
        logger.warning(warning)
    task = TaskState.from_dict(reader.record["task"], entry)
    return TorchEngine(network, task, reader.record["parameters"], place, kernels)


@contextmanager
def _warnings() -> Iterator[list[str]]:
    """Those that importing a model gives hold at every start."""
    found: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        found.append(record.getMessage())
        return True

    importing = logging.getLogger("fairseq_mixlingual.importing.public_import")
    importing.addFilter(keep)
    try:
        yield found
    finally:
        importing.removeFilter(keep)
