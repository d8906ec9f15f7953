"""A tiny public model of each family, with random weights, made and saved by transformers."""

import io
import json
import os
import tempfile
from pathlib import Path

import pytest
import torch
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_mixlingual import InputError
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.models.transformers_library import import_transformers

transformers = import_transformers()

FAMILIES = ["t5", "flan-t5", "mt5", "bart", "mbart50", "m2m100", "nllb", "marian", "marian-multi"]
WORDS = "summarize translate fill in both restore: to English German French Chinese"
T5_TARGETS = ("German", "French", "Romanian")
AWKWARD = [
    "Sales  grew\t40 percent,   said Moonbay.",
    " A space before, and one after ",
    "Two lines:\nthe second.\r\n",
    "Ｆｕｌｌ ｗｉｄｔｈ，ﬁne caf\u0065\u0301 and caf\u00e9\u00a0x\u200dy",
    "销售额增长了 🙂 \u2581 \u0416",
    "don't . 3.5 , 1,000",
]
# What tells each family the two languages, in transformers' own terms, from English to Chinese.
TELLING = {
    "t5": {"prefix": "translate English to Chinese: "},
    "flan-t5": {"prefix": "translate English to Chinese: "},
    "mt5": {"prefix": "translate English to Chinese: "},
    "bart": {"prefix": "translate English to Chinese:\n"},
    "mbart50": {"src_lang": "en_XX", "forced": "zh_CN"},
    "m2m100": {"src_lang": "en", "forced": "__zh__"},
    "nllb": {"src_lang": "eng_Latn", "forced": "zho_Hans"},
    "marian": {},
    "marian-multi": {"prefix": ">>zho<< "},
}


large = pytest.mark.skipif(
    not os.environ.get("MIXLINGUAL_DOWNLOAD"), reason="set MIXLINGUAL_DOWNLOAD"
)


def needs(model):
    try:
        hub.require_file(model, "config.json")
    except InputError as error:
        pytest.skip(str(error))


def save_model(family, folder, lines):
    """The tokenizer is learnt from `lines`."""
    torch.manual_seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        tokenizer = _tokenizer(family, [*lines, *[WORDS] * 20], Path(scratch))
        tokenizer.save_pretrained(folder)
    model = _network(family, tokenizer)
    for name, weight in model.named_parameters():  # no gain stays 1, and no bias 0
        if "embed_positions" not in name:
            weight.data += torch.randn_like(weight) * 0.25
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias.normal_(std=0.3)
    model.lm_head.weight.data[tokenizer.eos_token_id] *= 2.5  # so that some outputs end early
    model.generation_config.max_length = 14
    model.save_pretrained(folder, max_shard_size="100KB" if family == "mt5" else "1GB")


def load(folder):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
    return transformers.AutoTokenizer.from_pretrained(folder), model


def generate(folder, texts, prefix="", src_lang=None, forced=None, **settings):
    """What plain transformers writes for a padded batch, each output as one line."""
    tokenizer, model = load(folder)
    if src_lang:
        tokenizer.src_lang = src_lang
    if forced:
        settings["forced_bos_token_id"] = tokenizer.convert_tokens_to_ids(forced)
    batch = tokenizer([prefix + text for text in texts], padding=True, return_tensors="pt")
    found = tokenizer.batch_decode(model.generate(**batch, **settings), skip_special_tokens=True)
    return [" ".join(text.split()) for text in found]


def learn_pieces(lines, kind="unigram"):
    model = io.BytesIO()
    options = {"vocab_size": 420, "hard_vocab_limit": False, "character_coverage": 1.0}
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type=kind,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    scored = [(processor.id_to_piece(n), processor.get_score(n)) for n in range(3, len(processor))]
    return model.getvalue(), scored


def _bpe(lines, pre_tokenizer, **options):
    import tokenizers

    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizer
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=520, special_tokens=special, show_progress=False, **options
    )
    tokenizer.train_from_iterator(lines, trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": list(map(tuple, model["merges"]))}


def _tokenizer(family, lines, scratch):
    from tokenizers.pre_tokenizers import ByteLevel, Metaspace
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES

    def table(tokens):
        rows = {token: row for row, token in enumerate(dict.fromkeys(tokens))}
        (scratch / "vocab.json").write_text(json.dumps(rows))
        return str(scratch / "vocab.json")

    def learn(name, lines, kind="unigram"):
        model, scored = learn_pieces(lines, kind)
        (scratch / name).write_bytes(model)
        return str(scratch / name), [piece for piece, _ in scored]

    if family.endswith("t5"):
        sentinels = [(f"<extra_id_{n}>", 0.0) for n in reversed(range(100))]
        controls = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0)]
        return transformers.T5Tokenizer(vocab=controls + learn_pieces(lines)[1] + sentinels)
    if family == "bart":
        learnt = _bpe(
            lines, ByteLevel(add_prefix_space=False), initial_alphabet=ByteLevel.alphabet()
        )
        return transformers.BartTokenizer(**learnt)
    if family == "mbart50":
        controls = [("<unk>", 0.0), ("<s>", 0.0), ("</s>", 0.0)]
        return transformers.MBart50Tokenizer(vocab=controls + learn_pieces(lines)[1])
    if family == "nllb":
        return transformers.NllbTokenizer(**_bpe(lines, Metaspace()))
    if family == "m2m100":
        path, pieces = learn("spm", lines, "bpe")
        codes = [f"__{lang}__" for lang in FAIRSEQ_LANGUAGE_CODES["m2m100"]]
        return transformers.M2M100Tokenizer(
            table(["<s>", "<pad>", "</s>", "<unk>", *sorted(pieces)]),
            path,
            extra_special_tokens=codes,
        )
    source, read = learn("source", [line for line in lines if line.isascii()])
    target, written = learn("target", [line for line in lines if not line.isascii()])
    codes, lang = ([">>zho<<", ">>fra<<"], "mul") if family == "marian-multi" else ([], "zh")
    rows = table(["</s>", "<unk>", *codes, *read, *written, "<pad>"])
    return transformers.MarianTokenizer(source, target, rows, source_lang="en", target_lang=lang)


def _network(family, tokenizer):
    eos, pad = tokenizer.eos_token_id, tokenizer.pad_token_id
    rows = 1 + max((tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})).values())
    shared = {"d_model": 32, "pad_token_id": pad, "eos_token_id": eos}
    if family.endswith("t5"):
        sizes = {"d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 3, "vocab_size": rows + 12}
        if family != "t5":
            sizes |= {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        if family != "mt5":  # as t5-small's config.json lists them
            tasks = ["summarize", *(f"translate English to {lang}" for lang in T5_TARGETS)]
            sizes["task_specific_params"] = {task: {"prefix": f"{task}: "} for task in tasks}
        kind = transformers.MT5Config if family == "mt5" else transformers.T5Config
        model = transformers.AutoModelForSeq2SeqLM.from_config(
            kind(**shared, **sizes, decoder_start_token_id=pad)
        )
        if family != "t5":
            model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.3)
        return model

    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
    shared |= {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()}
    shared |= {"vocab_size": rows, "max_position_embeddings": 128, "decoder_start_token_id": eos}
    if family == "bart":  # like bart-large-cnn, it has no row for its mask
        config = transformers.BartConfig(**shared | {"vocab_size": rows - 1})
    elif family == "mbart50":
        config = transformers.MBartConfig(**shared, scale_embedding=True)
    elif family.startswith("marian"):
        own = {"decoder_start_token_id": pad, "forced_eos_token_id": eos, "scale_embedding": True}
        config = transformers.MarianConfig(**shared | own)
    else:
        config = transformers.M2M100Config(**shared)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if family == "bart":
        model.generation_config.update(forced_bos_token_id=0, min_length=4)
    if family.startswith("marian"):
        model.generation_config.update(bad_words_ids=[[pad]], renormalize_logits=True)
    return model
