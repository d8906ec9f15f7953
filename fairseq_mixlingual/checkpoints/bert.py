"""Starting a UniLM from the weights of a BERT, or of one of its kin: RoBERTa, XLM-R, MiniLM."""

import logging
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints import hub
from fairseq_mixlingual.checkpoints.bert_vocabulary import read_bert_vocabulary
from fairseq_mixlingual.checkpoints.public_vocabulary import read_encoder_vocabulary
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.models.growth import UNSEEN_BIAS, start_added_pieces
from fairseq_mixlingual.models.shape import UniLMShape
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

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
HEADS = {
    "head": "cls.predictions.transform.dense",
    "head_norm": "cls.predictions.transform.LayerNorm",
    "pooler": "pooler.dense",
    "next_sentence": "cls.seq_relationship",
}
AS_IN_BERT = {  # parts of other names for the same weights
    "roberta.": "",
    "bert.": "",
    ".gamma": ".weight",
    ".beta": ".bias",
    "lm_head.dense": HEADS["head"],
    "lm_head.layer_norm": HEADS["head_norm"],
    "lm_head.bias": "cls.predictions.bias",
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


def load_bert(model: UniLM, vocabulary: Vocabulary, name: str) -> None:
    """Fill `model` from a folder or a Hugging Face name. With fewer layers, it gets the first."""
    _check_sizes(read_config(name), model.shape, name)
    if vocabulary.public_tokenizer and vocabulary.extends(own := read_encoder_vocabulary(name)):
        rows = np.r_[np.arange(len(own)), np.full(len(vocabulary) - len(own), -1)]
    elif vocabulary.wordpieces and vocabulary.matches_bert(read_bert_vocabulary(name)):
        rows = vocabulary.bert_rows
    else:
        raise InputError(
            f"the data does not have the vocabulary of {name}; put `vocabulary: {name}` in "
            "corpora.yaml, and prepare a new data-bin"
        )
    copy_weights(model, rows, name)
    for weight in (model.embedding, model.output_bias):
        start_added_pieces(weight.data, vocabulary.sizes[0], vocabulary)
    logger.info(f"started from the first {len(model.layers)} layers of {name}")


@torch.no_grad()
def copy_weights(model: UniLM, rows: Tokens, name: str) -> None:
    """`rows` has each of our symbols' row in the encoder's embedding, or -1."""
    bert, first_position = _read_weights(name), FIRST_POSITION[read_config(name)["model_type"]]
    try:
        weights = {
            **dict(_embeddings(bert, torch.from_numpy(rows), model.shape, first_position)),
            **dict(_modules(bert, model)),
        }
        fresh = model.load_state_dict(weights, strict=False).missing_keys
    except (IndexError, KeyError, RuntimeError) as error:
        problem = str(error).splitlines()[-1].strip()
        raise InputError(
            f"{name}: its weights do not fit its config ({problem}); name a BERT"
        ) from None
    if fresh:
        logger.warning(f"{name} has no weights for {', '.join(fresh)}; they start at random")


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


def _read_weights(name: str) -> dict[str, Tensor]:
    weights = {}
    for path in _weight_files(name):
        for key, weight in _read_file(path).items():
            for theirs, usual in AS_IN_BERT.items():
                key = key.replace(theirs, usual)
            weights[key] = weight
    return weights


def _weight_files(name: str) -> list[Path]:
    for file in ("model.safetensors", "pytorch_model.bin"):
        if path := hub.find_file(name, file):
            return [path]
        if index := hub.find_file(name, f"{file}.index.json"):
            shards = set(hub.read_json(index).get("weight_map", {}).values())
            return [hub.require_file(name, shard) for shard in sorted(shards)]
    return [hub.require_file(name, "pytorch_model.bin")]


def _read_file(path: Path) -> dict[str, Tensor]:
    safetensors = import_extra("safetensors", "unilm")
    try:
        if path.suffix == ".bin":
            return torch.load(path, map_location="cpu", weights_only=True)
        return import_extra("safetensors.torch", "unilm").load_file(path)
    except (EOFError, RuntimeError, pickle.UnpicklingError, safetensors.SafetensorError):
        raise InputError(
            f"{path} is damaged, or holds more than weights; download it again"
        ) from None


def _embeddings(
    bert: dict[str, Tensor], rows: Tensor, shape: UniLMShape, first_position: int
) -> Iterator[tuple[str, Tensor]]:
    unseen = rows < 0
    words, positions, segments = (
        bert[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
    )
    positions = positions[first_position:]
    yield "embed_tokens.weight", words[rows].masked_fill(unseen[:, None], 0)
    yield "embed_positions.weight", positions[torch.arange(shape.max_positions) % len(positions)]
    yield "embed_segments.weight", segments[torch.tensor(SEGMENT_ROWS) % len(segments)]
    if (bias := bert.get("cls.predictions.bias")) is not None:
        yield "output_bias", bias[rows].masked_fill(unseen, UNSEEN_BIAS)


def _modules(bert: dict[str, Tensor], model: UniLM) -> Iterator[tuple[str, Tensor]]:
    names = {"embed_norm": "embeddings.LayerNorm"}
    for n in range(len(model.layers)):
        names |= {f"layers.{n}.{a}": f"encoder.layer.{n}.{b}" for a, b in IN_A_LAYER.items()}
    names |= {ours: theirs for ours, theirs in HEADS.items() if f"{theirs}.weight" in bert}
    for ours, theirs in names.items():
        for part in ("weight", "bias"):
            yield f"{ours}.{part}", bert[f"{theirs}.{part}"]
