"""Filling CTranslate2's description of a Transformer with our weights.

Its symbols are our ids, written as numbers, so no text can be taken for a control symbol.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fairseq_mixlingual.checkpoints.export_folder import MAX_LEN, import_ctranslate2, new_folder
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.models.layers import fuse
from fairseq_mixlingual.models.transformer import Transformer


@torch.no_grad()
def export_transformer(model: Transformer, task: TaskState, folder: Path, precision: str) -> None:
    """`precision` is "float32" or "int8"."""
    shape, vocabulary = model.shape, task.vocabulary
    spec = import_ctranslate2().specs.TransformerSpec.from_config(
        (shape.encoder_layers, shape.decoder_layers),
        shape.encoder_attention_heads,
        pre_norm=shape.normalize_before,
    )
    embedding = _array(model.embedding)
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = embedding
    spec.decoder.projection.weight = embedding
    positions = _array(model.encoder.sinusoids(max(task.max_source_positions, MAX_LEN + 2)))
    for stack_spec, stack in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        stack_spec.position_encodings.encodings = positions
        if isinstance(stack.layer_norm, nn.LayerNorm):
            _fill_norm(stack_spec, stack.layer_norm)
        for layer_spec, layer in zip(stack_spec.layer, stack.layers, strict=True):
            _fill_layer(layer_spec, layer)

    symbols = [str(index) for index in range(len(vocabulary))]
    spec.register_source_vocabulary(symbols)
    spec.register_target_vocabulary(symbols)
    config = spec.config
    config.bos_token, config.eos_token = symbols[vocabulary.bos], symbols[vocabulary.eos]
    config.unk_token, config.add_source_eos = symbols[vocabulary.unk], True
    config.decoder_start_token = None  # the task's tag is the first input
    spec.validate()
    spec.optimize(precision)
    with new_folder(folder, task) as partial:
        spec.save(str(partial))


def _fill_layer(spec: Any, layer: Any) -> None:
    own = layer.self_attn
    _fill_linear(spec.self_attention.linear[0], own.q_proj, own.k_proj, own.v_proj)
    _fill_linear(spec.self_attention.linear[1], own.out_proj)
    _fill_norm(spec.self_attention, layer.self_attn_layer_norm)
    if cross := getattr(layer, "encoder_attn", None):
        _fill_linear(spec.attention.linear[0], cross.q_proj)
        _fill_linear(spec.attention.linear[1], cross.k_proj, cross.v_proj)
        _fill_linear(spec.attention.linear[2], cross.out_proj)
        _fill_norm(spec.attention, layer.encoder_attn_layer_norm)
    _fill_linear(spec.ffn.linear_0, layer.fc1)
    _fill_linear(spec.ffn.linear_1, layer.fc2)
    _fill_norm(spec.ffn, layer.final_layer_norm)


def _fill_linear(spec: Any, *projections: nn.Linear) -> None:
    spec.weight, spec.bias = map(_array, fuse(*projections))


def _fill_norm(spec: Any, norm: nn.LayerNorm) -> None:
    spec.layer_norm.gamma, spec.layer_norm.beta = _array(norm.weight), _array(norm.bias)


def _array(tensor: Tensor) -> NDArray[np.float32]:
    """A copy, since CTranslate2 quantizes in place."""
    return tensor.detach().float().cpu().numpy().copy()
