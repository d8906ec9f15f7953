"""A folder for CTranslate2.

Its symbols are our ids, written as numbers, so no text can be taken for a control symbol.
"""

from copy import deepcopy
from pathlib import Path
from typing import Any

import torch

from fairseq_mixlingual.checkpoints.export_folder import new_folder, write_record
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.models.network import Network


@torch.no_grad()
def export_to_ctranslate2(network: Network, task: TaskState, folder: Path, precision: str) -> None:
    """`precision` is "float32" or "int8"."""
    if not all(weight.is_cpu for weight in network.parameters()):
        network = deepcopy(network).cpu()  # CTranslate2 takes any address for one in main memory
    spec, vocabulary = (
        family_of(network.model_type).ctranslate2_spec(network, task),
        task.vocabulary,
    )
    symbols, config = [str(index) for index in range(len(vocabulary))], spec.config
    spec.register_source_vocabulary(symbols)
    spec.register_target_vocabulary(symbols)
    config.bos_token, config.eos_token = symbols[vocabulary.bos], symbols[vocabulary.eos]
    config.unk_token = symbols[vocabulary.unk]
    config.decoder_start_token = None  # the prompt has the first input
    if precision == "int8":
        import_extra("ctranslate2", "export").specs.model_spec.visit_spec(spec, _round_to_7_bits)
    spec.validate()
    spec.optimize()
    with new_folder(folder) as partial:
        spec.save(str(partial))
        write_record(partial, task)


def _round_to_7_bits(layer: Any, name: str, value: Any) -> None:
    """A CPU without VNNI adds products in pairs in 16 bits, which CTranslate2's own 8 overflow."""
    if name.endswith("/weight"):
        weight = torch.as_tensor(value).detach().cpu()
        scale = 63 / weight.abs().amax(1).clamp(min=1e-20)
        layer.weight_scale = scale.numpy()
        layer.weight = (weight * scale[:, None]).round().to(torch.int8).numpy()
