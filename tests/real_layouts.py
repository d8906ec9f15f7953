"""Well-known models at a tiny size, with the files and fields of their real folders.

Each function fills a folder, and returns what the model's card does: its prefix, the arguments of
its tokenizer and those of `generate`, beside the options that ask the same of us.
"""

import io
import json
import shutil
from typing import NamedTuple

import torch
from public_models import _bpe, transformers
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_mixlingual.importing import hub

BART_SIZES = {"d_model": 16, "init_std": 0.4} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 24}.items()
}
T5_SIZES = {"d_model": 16, "d_kv": 8, "d_ff": 24, "num_layers": 1, "num_heads": 2}
SIDES = ("source", "target")
XLSUM_SEARCH = {"max_length": 84, "no_repeat_ngram_size": 2, "num_beams": 4}
LANGID_MAP = {"english": 69, "chinese_simplified": 59, "chinese_traditional": 55, "french": 89}


class Card(NamedTuple):
    options: dict  # ours
    prefix: str = ""
    tokenizer: dict = {}  # noqa: RUF012
    generate: dict = {}  # noqa: RUF012 (a string stands for that token's id)


def learn(path, lines, **options):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        minloglevel=2,
        num_threads=1,
        **{"vocab_size": 800, "hard_vocab_limit": False, "character_coverage": 1.0, **options},
    )
    path.write_bytes(model.getvalue())
    processor = SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(index) for index in range(len(processor))]


def write(path, contents):
    path.write_text(json.dumps(contents))


def save(folder, config, search=(), as_bin=None, **fields):
    """An older model has a .bin, and its search in config.json."""
    torch.manual_seed(0)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    for weight in model.parameters():
        weight.data += torch.randn_like(weight) * 0.2 * weight.requires_grad
    if config.model_type in ("t5", "mt5"):
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
        fields["tie_word_embeddings"] = False
    model.save_pretrained(folder)
    (folder / "generation_config.json").unlink()
    stored = json.loads((folder / "config.json").read_text())
    write(folder / "config.json", stored | {"max_length": 12, **dict(search), **fields})
    if as_bin:
        (folder / "model.safetensors").unlink()
        torch.save(model.to(as_bin).state_dict(), folder / "pytorch_model.bin")


def opus(folder, lines, langs, codes=(), first=("</s>", "<unk>"), dtype=torch.float32):
    pieces = [learn(folder / f"{side}.spm", lines[side == "target" :: 2])[3:] for side in SIDES]
    tokens = list(dict.fromkeys([*first, *codes, *pieces[0], *pieces[1], "</s>", "<pad>"]))
    write(folder / "vocab.json", {token: row for row, token in enumerate(tokens)})
    write(folder / "tokenizer_config.json", {"source_lang": langs[0], "target_lang": langs[1]})
    pad, eos = len(tokens) - 1, tokens.index("</s>")
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": eos}
    config = transformers.MarianConfig(
        vocab_size=len(tokens), forced_eos_token_id=eos, **ids, **BART_SIZES
    )
    search = {"num_beams": 6, "bad_words_ids": [[pad]], "renormalize_logits": True}
    save(folder, config, search, dtype)


def translating(source, target):
    return {"objective": "mt", "source_lang": source, "target_lang": target}


def opus_zh_en(folder, lines):
    opus(folder, lines, ("zho", "eng"))
    return Card(translating("zh", "en"))


def opus_en_zh(folder, lines):
    opus(
        folder,
        lines,
        ("eng", "zho"),
        [f">>{code}<<" for code in ("cmn", "cmn_Hans", "cmn_Hant", "yue")],
    )
    return Card(translating("en", "zh"), ">>cmn_Hans<< ")


def opus_big(folder, lines):
    opus(folder, lines, ("en", "pt"), (">>pob<<", ">>por<<"), ("<unk>",), torch.float16)
    return Card(translating("en", "pt"), ">>por<< ")


def mbart50(folder, lines):
    """Its SentencePiece model is the real one, which XLM-R has too."""
    name = "sentencepiece.bpe.model"
    shutil.copy(hub.require_file("FacebookAI/xlm-roberta-base", name), folder / name)
    config = transformers.MBartConfig(vocab_size=250_054, decoder_start_token_id=2, **BART_SIZES)
    save(folder, config, {"num_beams": 5, "max_length": 7}, tokenizer_class="MBart50Tokenizer")
    return Card(
        translating("en", "zh"), "", {"src_lang": "en_XX"}, {"forced_bos_token_id": "zh_CN"}
    )


def m2m100(folder, lines):
    pieces = learn(folder / "sentencepiece.bpe.model", lines, model_type="bpe")[3:]
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces]
    write(folder / "vocab.json", {token: row for row, token in enumerate(tokens)})
    codes = transformers.models.m2m_100.tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES["m2m100"]
    listed = {"additional_special_tokens": [f"__{code}__" for code in codes]}
    write(folder / "special_tokens_map.json", listed)
    config = transformers.M2M100Config(vocab_size=len(tokens) + 108, **BART_SIZES)
    save(folder, config, {"num_beams": 5}, torch.float32)
    return Card(translating("en", "zh"), "", {"src_lang": "en"}, {"forced_bos_token_id": "__zh__"})


def nllb(folder, lines):
    from tokenizers.pre_tokenizers import Metaspace

    tokenizer = transformers.NllbTokenizer(**_bpe(lines, Metaspace()))
    tokenizer.save_pretrained(folder)
    codes = json.loads((folder / "tokenizer_config.json").read_text())["extra_special_tokens"]
    write(folder / "special_tokens_map.json", {"additional_special_tokens": codes})
    write(folder / "tokenizer_config.json", {"tokenizer_class": "NllbTokenizer"})
    save(
        folder,
        transformers.M2M100Config(vocab_size=len(tokenizer), **BART_SIZES),
        (),
        torch.float32,
    )
    forced = {"forced_bos_token_id": "zho_Hans"}
    return Card(translating("en", "zh"), "", {"src_lang": "eng_Latn"}, forced)


def spiece(folder, lines, symbols=()):
    ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "byte_fallback": True}
    pieces = learn(
        folder / "spiece.model", lines, user_defined_symbols=list(symbols), vocab_size=1100, **ids
    )
    write(folder / "tokenizer_config.json", {"extra_ids": 0, "tokenizer_class": "T5Tokenizer"})
    return {"vocab_size": len(pieces) + 12, "decoder_start_token_id": 0, **T5_SIZES}


def mt5(folder, lines, **fields):
    sizes = spiece(
        folder,
        [*lines, "summarize: English to Chinese"],
        [f"▁<extra_id_{number}>" for number in range(100)],
    )
    save(folder, transformers.MT5Config(**sizes), (), torch.float32, **fields)
    return Card({"objective": "ms", "source_lang": "en"}, "summarize: ")


def xlsum(folder, lines):
    mt5(folder, lines)
    return Card({}, generate=XLSUM_SEARCH)


def crosssum(folder, lines):
    listed = {name: [99 - number, f"▁<extra_id_{number}>"] for name, number in LANGID_MAP.items()}
    mt5(folder, lines, task_specific_params={"langid_map": listed})
    start = {"decoder_start_token_id": "▁<extra_id_59>"}
    return Card({"source_lang": "en", "target_lang": "zh"}, generate=XLSUM_SEARCH | start)


def crosssum_into_english(folder, lines):
    mt5(folder, lines, decoder_start_token_id=72)
    return Card({"source_lang": "zh", "target_lang": "en"}, generate=XLSUM_SEARCH)


def tuned_without_a_prefix(folder, lines):
    save(folder, transformers.T5Config(**spiece(folder, lines)))
    return Card({})


def madlad(folder, lines):
    save(folder, transformers.T5Config(**spiece(folder, lines, ["<2en>", "<2pt>", "<2zh>"])))
    return Card(translating("en", "pt"), "<2pt> ")


def chinese_bart(folder, lines):
    letters = sorted({each for line in lines for each in line.lower()} - {" "})
    tokens = [
        "[PAD]",
        *(f"[unused{n}]" for n in range(1, 100)),
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
    ]
    tokens += [*letters, *(f"##{each}" for each in letters if each.isascii() and each.isalnum())]
    (folder / "vocab.txt").write_text("\n".join(tokens))
    ids = {"pad_token_id": 0, "bos_token_id": 101, "eos_token_id": 102, "forced_eos_token_id": 102}
    config = transformers.BartConfig(
        vocab_size=len(tokens), decoder_start_token_id=102, **ids, **BART_SIZES
    )
    save(folder, config, tokenizer_class="BertTokenizer")
    return Card({"objective": "ms", "source_lang": "zh"})


def pegasus(folder, lines):
    pieces = learn(folder / "spiece.model", lines, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    write(folder / "tokenizer_config.json", {"model_max_length": 512})
    config = transformers.PegasusConfig(vocab_size=len(pieces) + 110, **BART_SIZES)
    save(folder, config, {"num_beams": 8, "length_penalty": 0.6}, torch.float32)
    return Card({})


def led(folder, lines):
    from tokenizers.pre_tokenizers import ByteLevel

    learnt = _bpe(lines, ByteLevel(add_prefix_space=False), initial_alphabet=ByteLevel.alphabet())
    write(folder / "vocab.json", learnt["vocab"] | {"<mask>": len(learnt["vocab"])})
    merges = "".join(f"{left} {right}\n" for left, right in learnt["merges"])
    (folder / "merges.txt").write_text(f"#version: 0.2\n{merges}")
    positions = {"max_encoder_position_embeddings": 2048, "max_decoder_position_embeddings": 64}
    config = transformers.LEDConfig(
        vocab_size=len(learnt["vocab"]) + 1, attention_window=4, **positions, **BART_SIZES
    )
    save(folder, config, {"num_beams": 2}, torch.float32)
    return Card({}, generate={"global_attention_mask": None})


def longt5(folder, lines):
    attention = {
        "encoder_attention_type": "transient-global",
        "local_radius": 3,
        "global_block_size": 4,
    }
    save(folder, transformers.LongT5Config(**spiece(folder, lines), **attention))
    return Card({})


def t5gemma(folder, lines):
    from tokenizers.pre_tokenizers import Metaspace

    learnt = _bpe(lines, Metaspace())
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", *(f"<0x{n:02X}>" for n in range(256))]
    vocab = {token: row for row, token in enumerate([*tokens, *list(learnt["vocab"])[4:]])}
    tokenizer = transformers.GemmaTokenizer(vocab, learnt["merges"], add_bos_token=True)
    tokenizer.save_pretrained(folder)
    half = {"vocab_size": len(vocab), "hidden_size": 16, "intermediate_size": 24, "head_dim": 8}
    half |= {"num_hidden_layers": 2, "num_attention_heads": 2, "num_key_value_heads": 1}
    half |= {"final_logit_softcapping": 2.0, "sliding_window": 8}
    config = transformers.T5GemmaConfig(
        encoder=dict(half), decoder=dict(half), vocab_size=len(vocab)
    )
    save(folder, config, {"num_beams": 3, "no_repeat_ngram_size": 2}, eos_token_id=[1, 300])
    return Card({})


MODELS = {
    "Helsinki-NLP/opus-mt-zh-en": opus_zh_en,
    "Helsinki-NLP/opus-mt-en-zh": opus_en_zh,
    "Helsinki-NLP/opus-mt-tc-big-en-pt": opus_big,
    "facebook/mbart-large-50-many-to-many-mmt": mbart50,
    "facebook/m2m100_418M": m2m100,
    "facebook/nllb-200-distilled-600M": nllb,
    "google/mt5-small": mt5,
    "csebuetnlp/mT5_multilingual_XLSum": xlsum,
    "csebuetnlp/mT5_m2m_crossSum": crosssum,
    "csebuetnlp/mT5_m2o_english_crossSum": crosssum_into_english,
    "someone/t5-tuned": tuned_without_a_prefix,
    "google/madlad400-3b-mt": madlad,
    "fnlp/bart-base-chinese": chinese_bart,
    "google/pegasus-xsum": pegasus,
    "allenai/led-large-16384-arxiv": led,
    "someone/long-t5-tuned": longt5,
    "google/t5gemma-s-s-prefixlm": t5gemma,
}


def as_its_card_does(folder, card, text):
    """The ids that transformers gives the model, and the text that it then writes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **card.tokenizer)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, dtype="float32")
    ids = tokenizer(card.prefix + text, return_tensors="pt")["input_ids"]
    settings = {
        name: tokenizer.convert_tokens_to_ids(value) if isinstance(value, str) else value
        for name, value in card.generate.items()
    }
    if "global_attention_mask" in settings:
        settings["global_attention_mask"] = (torch.arange(ids.size(1)) == 0).long()[None]
    (written,) = model.generate(ids, attention_mask=torch.ones_like(ids), **settings)
    return ids[0].tolist(), written.tolist()
