"""Starting a UniLM from a BERT's weights."""

import logging
import pickle
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints import hub
from fairseq_mixlingual.checkpoints.bert_vocabulary import read_bert_vocabulary
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.models.shape import UniLMShape
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

REQUIRED = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "layer_norm_eps": 1e-12,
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
SEGMENT_ROWS = [0, 1, 0, 0, 0, 1]
UNSEEN_BIAS = -10.0  # of our tags, which BERT lacks and no one predicts


@torch.no_grad()
def load_bert(model: UniLM, vocabulary: Vocabulary, name: str) -> None:
    """Fill `model` from a folder or a Hugging Face name. With fewer layers, it gets the first."""
    _check_config(hub.read_json(hub.require_file(name, "config.json")), model.shape, name)
    if not vocabulary.matches_bert(read_bert_vocabulary(name)):
        raise InputError(
            f"the data does not have the vocabulary of {name}; put `vocabulary: {name}` in "
            "corpora.yaml, and prepare a new data-bin"
        )
    bert = _read_weights(name)
    try:
        weights = {
            **dict(_embeddings(bert, vocabulary, model.shape)),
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
    logger.info(f"started from the first {len(model.layers)} layers of {name}")


def _check_config(config: dict[str, Any], shape: UniLMShape, name: str) -> None:
    for key, value in REQUIRED.items():
        if config.get(key, value) != value:
            raise InputError(
                f"{name} is not shaped like BERT: its {key} is {config[key]}, not {value}; "
                "name a BERT, such as google-bert/bert-base-cased"
            )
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
    safetensors = import_extra("safetensors", "unilm")
    path = hub.find_file(name, "model.safetensors") or hub.require_file(name, "pytorch_model.bin")
    try:
        if path.suffix == ".bin":
            stored = torch.load(path, map_location="cpu", weights_only=True)
        else:
            stored = import_extra("safetensors.torch", "unilm").load_file(path)
    except (EOFError, RuntimeError, pickle.UnpicklingError, safetensors.SafetensorError):
        raise InputError(
            f"{path} is damaged, or holds more than weights; download it again"
        ) from None
    return {
        key.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for key, value in stored.items()
    }


def _embeddings(
    bert: dict[str, Tensor], vocabulary: Vocabulary, shape: UniLMShape
) -> Iterator[tuple[str, Tensor]]:
    rows = torch.from_numpy(vocabulary.bert_rows)
    unseen = rows < 0
    words, positions, segments = (
        bert[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
    )
    yield "embed_tokens.weight", words[rows].masked_fill(unseen[:, None], 0)
    yield "embed_positions.weight", positions[torch.arange(shape.max_positions) % len(positions)]
    yield "embed_segments.weight", segments[SEGMENT_ROWS]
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
