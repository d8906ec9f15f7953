"""The mixed-lingual Transformer, as CTranslate2 describes one. This needs no transformers."""

from typing import Any

import torch
from torch import nn

from fairseq_mixlingual.checkpoints.export_folder import MAX_LEN
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.models.transformer import Transformer


def spec_of(model: Transformer, task: TaskState) -> Any:
    shape, specs = model.shape, import_extra("ctranslate2", "export").specs
    layers, heads = (shape.encoder_layers, shape.decoder_layers), shape.encoder_attention_heads
    spec = specs.TransformerSpec.from_config(layers, heads, pre_norm=shape.normalize_before)
    spec.config.add_source_eos = True
    for rows in (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection):
        rows.weight = model.embedding
    positions = model.encoder.sinusoids(max(task.max_source_positions, MAX_LEN + 2))
    for stack_spec, stack in ((spec.encoder, model.encoder), (spec.decoder, model.decoder)):
        stack_spec.position_encodings.encodings = positions
        if shape.normalize_before:
            _fill_norm(stack_spec.layer_norm, stack.layer_norm)
        for layer_spec, layer in zip(stack_spec.layer, stack.layers, strict=True):
            _fill_layer(layer_spec, layer)
    return spec


def _fill_layer(spec: Any, layer: Any) -> None:
    own = layer.self_attn
    groups = [own.q_proj, own.k_proj, own.v_proj], [own.out_proj]
    _fill_sublayer(
        spec.self_attention, spec.self_attention.linear, layer.self_attn_layer_norm, *groups
    )
    if cross := getattr(layer, "encoder_attn", None):
        cross_groups = [cross.q_proj], [cross.k_proj, cross.v_proj], [cross.out_proj]
        _fill_sublayer(
            spec.attention, spec.attention.linear, layer.encoder_attn_layer_norm, *cross_groups
        )
    linears = spec.ffn.linear_0, spec.ffn.linear_1
    _fill_sublayer(spec.ffn, linears, layer.final_layer_norm, [layer.fc1], [layer.fc2])


def _fill_sublayer(spec: Any, linears: Any, norm: Any, *groups: list[nn.Linear]) -> None:
    """Each group of our projections is one product there."""
    _fill_norm(spec.layer_norm, norm)
    for linear, group in zip(linears, groups, strict=True):
        linear.weight = torch.cat([each.weight for each in group])
        linear.bias = torch.cat([each.bias for each in group])


def _fill_norm(spec: Any, norm: Any) -> None:
    spec.gamma, spec.beta = norm.weight, norm.bias
