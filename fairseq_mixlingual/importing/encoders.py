"""Starting a UniLM from the weights of a BERT, or of one of its kin: RoBERTa, XLM-R, MiniLM."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.importing.public_files import load_encoder_weights
from fairseq_mixlingual.importing.public_import import untrained_state
from fairseq_mixlingual.importing.public_vocabulary import read_encoder_vocabulary
from fairseq_mixlingual.models.growth import UNSEEN_BIAS, start_added_pieces
from fairseq_mixlingual.models.shape import UniLMShape
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.vocabulary.framing import Route
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

# The kinds of encoder, with the first row of each one's table of positions.
FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}
REQUIRED = {
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "tie_word_embeddings": True,
}
SIZES = {
    "encoder_embed_dim": "hidden_size",
    "encoder_ffn_embed_dim": "intermediate_size",
    "encoder_attention_heads": "num_attention_heads",
}
# Our modules, and BERT's names for them.
IN_A_LAYER = {
    "self_attn.q_proj": "attention.self.query",
    "self_attn.k_proj": "attention.self.key",
    "self_attn.v_proj": "attention.self.value",
    "self_attn.out_proj": "attention.output.dense",
    "self_attn_layer_norm": "attention.output.LayerNorm",
    "fc1": "intermediate.dense",
    "fc2": "output.dense",
    "final_layer_norm": "output.LayerNorm",
}
HEADS = {  # BERT's and RoBERTa's names, and ours
    "cls.predictions.transform.dense": "head",
    "lm_head.dense": "head",
    "cls.predictions.transform.LayerNorm": "head_norm",
    "lm_head.layer_norm": "head_norm",
    "pooler.dense": "pooler",
    "cls.seq_relationship": "next_sentence",
}
SEGMENT_ROWS = [0, 1, 0, 0, 0, 1]


def read_config(name: str) -> dict[str, Any]:
    config = hub.read_json(hub.require_file(name, "config.json"))
    allowed = {"model_type": list(FIRST_POSITION)} | {key: [one] for key, one in REQUIRED.items()}
    for key, values in allowed.items():
        if config.setdefault(key, values[0]) not in values:
            raise InputError(
                f"{name} is not shaped like BERT: its {key} is {config[key]}, not "
                f"{' or '.join(map(str, values))}; name a BERT, such as google-bert/bert-base-cased"
            )
    return config


def shape_of_bert(name: str) -> UniLMShape:
    config = read_config(name)
    return UniLMShape(
        config["num_hidden_layers"],
        **{ours: config[theirs] for ours, theirs in SIZES.items()},
        max_positions=config["max_position_embeddings"] - FIRST_POSITION[config["model_type"]],
        layer_norm_eps=layer_norm_eps(config),
    )


def layer_norm_eps(config: dict[str, Any]) -> float:
    return config.get("layer_norm_eps", UniLMShape.layer_norm_eps)


def import_encoder(model: str | Path) -> Checkpoint:
    shape, vocabulary = shape_of_bert(str(model)), read_encoder_vocabulary(model)
    with torch.random.fork_rng(devices=[]):  # for a head that the model lacks
        torch.manual_seed(0)
        network = UniLM(shape, len(vocabulary), vocabulary.pad)
    if fresh := network.load_state_dict(_weights(model, shape), strict=False).missing_keys:
        logger.warning(f"{model} has no weights for {', '.join(fresh)}; they start at random")
    routes, positions = [Route("bidirectional", ANY, ANY)], shape.max_positions * 7 // 8
    task = TaskState(vocabulary, routes, positions, {}, origin=hub.read_origin(model))
    state = untrained_state("unilm_base", "unilm", network.state_dict(), task, **asdict(shape))
    return Checkpoint(model, state)


def load_bert(model: UniLM, vocabulary: Vocabulary, name: str) -> None:
    """Fill `model` with an imported encoder: its first layers, and its positions over and over."""
    _check_sizes(read_config(name), model.shape, name)
    encoder = import_encoder(name)
    if (own_rows := vocabulary.rows_in(encoder.task.vocabulary)) is None:
        raise InputError(
            f"the data does not have the vocabulary of {name}; put `vocabulary: {name}` in "
            "corpora.yaml, and prepare a new data-bin"
        )
    weights, rows = dict(encoder.weights), torch.from_numpy(own_rows)
    for key, unseen in (("embed_tokens.weight", 0.0), ("output_bias", UNSEEN_BIAS)):
        weights[key] = weights[key][rows]
        weights[key][rows < 0] = unseen
        start_added_pieces(weights[key], vocabulary.sizes[0], vocabulary)
    positions = weights["embed_positions.weight"]
    weights["embed_positions.weight"] = positions[
        torch.arange(model.shape.max_positions) % len(positions)
    ]
    model.load_state_dict({key: weights[key] for key in model.state_dict()})
    logger.info(f"started from the first {len(model.layers)} layers of {name}")


def _check_sizes(config: dict[str, Any], shape: UniLMShape, name: str) -> None:
    flags = [
        f"--{ours.replace('_', '-')} {config.get(theirs)}"
        for ours, theirs in SIZES.items()
        if config.get(theirs) != getattr(shape, ours)
    ]
    if shape.encoder_layers > (layers := config.get("num_hidden_layers", 0)):
        flags.append(f"--encoder-layers {layers}")
    if flags:
        raise InputError(
            f"{name} has other sizes than this --arch; change it, or add {' '.join(flags)}"
        )


def _weights(model: str | Path, shape: UniLMShape) -> dict[str, Tensor]:
    """Under our names."""
    theirs = load_encoder_weights(model)
    names = {"embeddings.LayerNorm": "embed_norm", **HEADS}
    for n in range(shape.encoder_layers):
        names |= {f"encoder.layer.{n}.{b}": f"layers.{n}.{a}" for a, b in IN_A_LAYER.items()}
    names = {f"{b}.{part}": f"{a}.{part}" for b, a in names.items() for part in ("weight", "bias")}
    names |= dict.fromkeys(("cls.predictions.bias", "lm_head.bias"), "output_bias")
    words, positions, segments = (
        theirs[f"embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    return {
        "embed_tokens.weight": words,
        "embed_positions.weight": positions[-shape.max_positions :],
        "embed_segments.weight": segments[torch.tensor(SEGMENT_ROWS) % len(segments)],
        **{ours: theirs[name] for name, ours in names.items() if name in theirs},
    }
