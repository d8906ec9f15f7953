"""The mixed-lingual Transformer and its vocabulary, as their equals in transformers.

With normalization before each block it is an M2M-100, and with it after, an FSMT.
"""

from typing import Any

import torch
from torch import Tensor

from fairseq_mixlingual.checkpoints.export_folder import MAX_LEN
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError, import_extra
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.models.transformers_library import import_transformers
from fairseq_mixlingual.vocabulary.segmenters import WORD_START, SentencePieces
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


@torch.no_grad()
def network(model: Transformer, task: TaskState) -> Any:
    transformers, shape, vocabulary = import_transformers(), model.shape, task.vocabulary
    if not isinstance(vocabulary.segmenters[0], SentencePieces):
        raise InputError(
            "transformers has no such model with an encoder's vocabulary; use the checkpoint"
        )
    sizes = {
        "ffn_dim": shape.encoder_ffn_embed_dim,
        "attention_heads": shape.encoder_attention_heads,
    }
    config: dict[str, Any] = {
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
        **{f"{side}_layerdrop": 0.0 for side in ("encoder", "decoder")},
        "encoder_layers": shape.encoder_layers,
        "decoder_layers": shape.decoder_layers,
        "d_model": shape.encoder_embed_dim,
        "max_position_embeddings": max(task.max_source_positions, MAX_LEN + 2),
    }
    weights = _with_whole_positions(model)
    if shape.normalize_before:
        config = transformers.M2M100Config(**config, vocab_size=len(vocabulary))
        weights["shared.weight"] = weights["encoder.embed_tokens.weight"]
    else:
        size = len(vocabulary)
        config = transformers.FSMTConfig(**config, src_vocab_size=size, tgt_vocab_size=size)
        weights["decoder.output_projection.weight"] = model.embedding
    equivalent = transformers.AutoModelForSeq2SeqLM.from_config(config)
    missing = equivalent.model.load_state_dict(weights, strict=False).missing_keys
    assert all("embed_positions" in name for name in missing), missing
    return equivalent


def _with_whole_positions(model: Transformer) -> dict[str, Tensor]:
    """The same function with an `input_scale` of 1, which is all that transformers has.

    Dividing the embedding by the scale enlarges the states by as much, up to the first
    normalization that they all pass through. Each block before that must add as much more.
    """
    scale, pre_norm = model.shape.input_scale, model.shape.normalize_before
    weights = {}
    for name, weight in model.state_dict().items():
        first = ".layers.0.self_attn." in name
        if "embed_tokens" in name or (
            ("out_proj" in name or "fc2" in name) and (pre_norm or first)
        ):
            weight = weight / scale
        elif name.startswith("decoder.layer_norm") or (
            first and not pre_norm and name.endswith("weight")
        ):
            weight = weight * scale  # undoes the larger output layer, or the larger input
        weights[name] = weight
    return weights


def tokenizer(vocabulary: Vocabulary, lang: str) -> Any:
    """Splits text as the language's SentencePiece model does, and decodes any language."""
    tokenizers, segmenter = import_extra("tokenizers", "pretrained"), vocabulary.segmenter_of(lang)
    assert isinstance(segmenter, SentencePieces)
    own = [
        piece for piece, spelt in zip(segmenter.pieces, segmenter.spellings(), strict=True) if spelt
    ]
    pieces = set(own)
    cuts = ((piece[:at], piece[at:]) for piece in own for at in range(1, len(piece)))
    merges = [pair for pair in cuts if pieces.issuperset(pair)]  # its pieces are in order of rank
    # A character that only another language has a piece for must be spelt in bytes here.
    foreign = {each for each in vocabulary.symbols if len(each) == 1 and each not in pieces}
    rows = {
        (f"{each}\0" if each in foreign else each): n for n, each in enumerate(vocabulary.symbols)
    }

    controls, normalizers, decoders = (
        vocabulary.controls,
        tokenizers.normalizers,
        tokenizers.decoders,
    )
    made = tokenizers.Tokenizer(tokenizers.models.BPE(rows, merges, byte_fallback=True))
    spaces = normalizers.Replace(tokenizers.Regex(r"\s+"), " ")
    made.normalizer = normalizers.Sequence([spaces, normalizers.Strip()])
    made.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(WORD_START)
    made.post_processor = tokenizers.processors.TemplateProcessing(
        f"$A {controls.eos}", special_tokens=[(controls.eos, vocabulary.eos)]
    )
    spelling = [
        decoders.Replace("\0", ""),
        decoders.Replace(WORD_START, " "),
        decoders.ByteFallback(),
    ]
    made.decoder = decoders.Sequence([*spelling, decoders.Fuse(), decoders.Strip(" ", 1, 0)])
    roles = {f"{role}_token": getattr(controls, role) for role in ("bos", "pad", "eos", "unk")}
    tags = [
        s
        for s, text in zip(vocabulary.symbols[4:], vocabulary.is_text[4:], strict=True)
        if not text
    ]
    return import_transformers().PreTrainedTokenizerFast(
        tokenizer_object=made, extra_special_tokens=tags, split_special_tokens=True, **roles
    )
