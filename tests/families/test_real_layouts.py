"""Each well-known model gets the ids that its card gives it, and writes what it writes there."""

import json
import math
import subprocess
import sys

import pytest
import torch
import torch.nn.functional as F
from commands import fairseq, mixlingual, train
from local_hub import serving
from public_models import generate, load, needs, transformers
from real_layouts import MODELS, SIDES, as_its_card_does, led, save

from fairseq_mixlingual import InputError, Summarizer, export, import_model, prepare
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

TEXTS = {
    "en": [
        "Sales grew 40 percent for Moonbay in Lima. Rivals are watching closely.",
        "Sales grew.",
    ],
    "zh": ["周四 25名工程师在马德里加入东风。该公司已有3年历史。", "消息在网上迅速传开。"],
}
SUMMARIZE_ALL = """
import json, sys
from fairseq_mixlingual import Summarizer
asked = json.load(sys.stdin)
found = {name: Summarizer.load(name).summarize(a[0], **a[1]) for name, a in asked.items()}
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def lines(corpus):
    names = (f"synthetic.{pair}.train.{side}" for pair in ("en-zh", "zh-en") for side in SIDES)
    return [line for name in names for line in (corpus / name).read_text().splitlines()[:120]]


@pytest.fixture(scope="module")
def model(once, lines):
    """`model(name)` is its folder and its card."""

    def make(name, out):
        (folder := out / name.partition("/")[2]).mkdir(parents=True, exist_ok=True)
        torch.save(MODELS[name](folder, lines), out / "card.pt")

    def get(name):
        if "mbart" in name:
            needs("FacebookAI/xlm-roberta-base")
        out = once(name.replace("/", "--"), lambda out: make(name, out))
        return out / name.partition("/")[2], torch.load(out / "card.pt", weights_only=False)

    return get


def request_of(card):
    return TEXTS[card.options.get("source_lang", "en")], {**card.options, "raw": True}


@pytest.mark.parametrize("name", MODELS)
def test_it_gets_its_cards_ids_and_writes_its_cards_output(model, name, monkeypatch):
    folder, card = model(name)
    (texts, options), seen, start = request_of(card), [], Generator.start

    def watched(generator, sources, *others):
        found = yield from start(generator, sources, *others)
        for source, (best, *_) in zip(sources.tolist(), found, strict=True):
            real = [index for index in source if index != generator.vocabulary.pad]
            seen.append((real, generator.frame.prompt + best.tokens))
        return found

    monkeypatch.setattr(Generator, "start", watched)
    Summarizer.load(folder).summarize(texts, **options)
    expected = [as_its_card_does(folder, card, text) for text in texts]
    assert [ids for ids, _ in seen] == [ids for ids, _ in expected]
    # Of several end symbols, we name the first.
    assert [out[:-1] for _, out in seen] == [out[:-1] for _, out in expected]
    assert len(seen[0][1]) > 3


@pytest.mark.slow
def test_they_write_the_same_from_the_hub_and_then_from_its_cache(model, tmp_path, monkeypatch):
    models = {name: model(name) for name in MODELS}
    asked = {name: request_of(card) for name, (_, card) in models.items()}
    expected = {
        name: Summarizer.load(models[name][0]).summarize(texts, **options)
        for name, (texts, options) in asked.items()
    }

    def summarize_all():
        command = [sys.executable, "-c", SUMMARIZE_ALL]
        done = subprocess.run(command, input=json.dumps(asked), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        return json.loads(done.stdout)

    with serving({name: each[0] for name, each in models.items()}, tmp_path, monkeypatch):
        assert summarize_all() == expected
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert summarize_all() == expected


def test_crosssum_is_known_by_its_configuration_and_has_only_its_languages(model, tmp_path):
    folder, card = model("csebuetnlp/mT5_m2m_crossSum")
    (copy := tmp_path / "mine").mkdir()
    for path in folder.iterdir():
        (copy / path.name).write_bytes(path.read_bytes())
    (texts, options), summarizer = request_of(card), Summarizer.load(copy)
    chinese = summarizer.summarize(texts, **options)
    assert chinese == Summarizer.load(folder).summarize(texts, **options)
    assert chinese != summarizer.summarize(texts, **options | {"target_lang": "zh_TW"})
    assert sorted(summarizer.languages) == ["en", "fr", "zh_Hans", "zh_Hant"]
    with pytest.raises(InputError, match="cannot write German"):
        summarizer.summarize(texts, "de", source_lang="en")


def test_mt5_spells_a_rare_character_in_bytes(model):
    vocabulary = open_checkpoint(model("google/mt5-small")[0]).task.vocabulary
    ids = vocabulary.encode("Sales 🙂 grew", "en").tolist()
    assert vocabulary.unk not in ids and vocabulary.decode(ids) == "Sales 🙂 grew"


def test_a_model_that_is_only_pre_trained_is_refused_with_the_cure(model):
    with pytest.raises(InputError, match="not trained to summarize; fine-tune it"):
        Summarizer.load(model("google/mt5-small")[0]).summarize(TEXTS["en"])


def test_an_instruction_is_split_with_its_text(public):
    for family in ("t5", "bart"):
        summarizer, texts = Summarizer.load(public(family)), TEXTS["en"]
        words = "TL;DR in {target_language}: {text} Now:"
        written = summarizer.summarize(texts, "de", source_lang="en", instruction=words, raw=True)
        assert written == generate(
            public(family), [f"TL;DR in German: {each} Now:" for each in texts]
        )
        bare = summarizer.summarize(texts, instruction="{text}", source_lang="en", raw=True)
        assert bare == generate(public(family), texts)


@pytest.mark.parametrize(
    ("words", "message"), [("TL;DR", "needs {text} once"), ("{lang}: {text}", "has {lang}; it may")]
)
def test_a_wrong_instruction_is_refused(public, words, message):
    assert (
        message in mixlingual("summarize", public("t5"), "--instruction", words, check=False).error
    )


def test_a_fine_tuned_mbart_summarizes_if_its_card_says_so(public, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    for path in public("mbart50").iterdir():
        (folder / path.name).write_bytes(path.read_bytes())
    with pytest.raises(InputError, match=r"only translates.*`instruction` '{text}'"):
        Summarizer.load(folder).summarize(TEXTS["en"], "zh")
    expected = generate(folder, TEXTS["en"], src_lang="en_XX", forced="zh_CN")
    options = {"source_lang": "en", "raw": True}
    told = Summarizer.load(folder).summarize(TEXTS["en"], "zh", instruction="{text}", **options)
    (folder / "README.md").write_text("---\npipeline_tag: summarization\n---\n")
    checkpoint = open_checkpoint(folder)
    assert checkpoint.task.routes[0].objective == "cls"
    assert told == expected == Summarizer.load(folder).summarize(TEXTS["en"], "zh", **options)


def test_an_adapter_runs_on_its_base(public, tmp_path):
    import peft

    tokenizer, base = load(public("t5"))
    torch.manual_seed(0)
    adapted = peft.get_peft_model(base, peft.LoraConfig(r=2, init_lora_weights=False))
    adapted.eval().save_pretrained(tmp_path / "adapter")
    batch = tokenizer([f"summarize: {TEXTS['en'][0]}"], return_tensors="pt")
    (expected,) = tokenizer.batch_decode(adapted.generate(**batch), skip_special_tokens=True)
    found = [
        Summarizer.load(each).summarize(TEXTS["en"][:1], raw=True)
        for each in (tmp_path / "adapter", public("t5"))
    ]
    assert [" ".join(expected.split())] == found[0] != found[1]


def test_a_model_whose_logits_cannot_be_reproduced_is_refused_by_name(lines, tmp_path):
    led(tmp_path, lines)
    rows = json.loads((tmp_path / "config.json").read_text())["vocab_size"]
    (tmp_path / "pytorch_model.bin").unlink()
    sizes = {"hidden_size": 16, "encoder_ffn_dim": 24, "decoder_ffn_dim": 24, "init_std": 0.4}
    for side in ("encoder", "decoder"):
        sizes |= {f"num_{side}_layers": 1, f"num_{side}_attention_heads": 2}
    config = transformers.ProphetNetConfig(vocab_size=rows, pad_token_id=1, **sizes)
    save(tmp_path, config, tokenizer_class="BartTokenizer")
    with pytest.raises(InputError, match="is a prophetnet model, whose logits our search cannot"):
        Summarizer.load(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "fsmt"}')
    with pytest.raises(InputError, match=r"is an fsmt model.*name an OPUS translator"):
        Summarizer.load(tmp_path)


@pytest.mark.usefixtures("uncached")
def test_t5_in_float16_runs_through_the_layers_that_clamp(public):
    summarizer = Summarizer.load(public("t5"))
    network = summarizer._model.engine.model.half()
    assert summarizer.summarize(TEXTS["en"], raw=True, min_len=3)[0]
    assert network.runs_packed is False


def test_an_export_of_flan_t5_says_that_its_output_layer_is_its_own(public, tmp_path):
    """transformers 4 believes that field, and takes special tokens only under their old name."""
    for family, is_tied in (("flan-t5", False), ("t5", True)):
        folder = export(public(family), tmp_path / family, format="transformers")
        assert json.loads((folder / "config.json").read_text())["tie_word_embeddings"] is is_tied
        assert "extra_special_tokens" not in (folder / "tokenizer_config.json").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["allenai/led-large-16384-arxiv", "someone/long-t5-tuned", "google/t5gemma-s-s-prefixlm",
     "csebuetnlp/mT5_m2m_crossSum", "fnlp/bart-base-chinese"],
)  # fmt: skip
def test_it_trains_with_transformers_loss_and_exports(model, name, corpus, tmp_path):
    folder, card = model(name)
    start = import_model(folder, tmp_path / "start.pt")
    data_bin = prepare(corpus / "corpora.yaml", tmp_path / "data-bin", vocabulary=start)
    flags = ["--arch", "mixlingual_pretrained", "--objectives", "cls", "-s", "en", "-t", "zh"]
    flags += ["--max-update", 20, "--log-interval", 10, "--disable-validation"]
    first, last = train(data_bin, tmp_path, *flags, "--finetune-from-model", start).logged(
        "train_inner"
    )
    assert last["loss"] < first["loss"]

    trained = tmp_path / "checkpoint_last.pt"
    tokenizer, network = load(export(trained, tmp_path / "export", format="transformers"))
    task = open_checkpoint(trained).task
    frame = framing_of(task.vocabulary)(Route("cls", "en", "zh"))
    texts = [(corpus / f"synthetic.en-zh.test.{side}").read_text().splitlines() for side in SIDES]
    bits = tokens = 0
    for article, title in zip(*texts, strict=True):
        source = torch.tensor(
            [[*frame.before, *task.vocabulary.encode(article, "en"), *frame.after]]
        )
        target = [*task.vocabulary.encode(title, "zh").tolist(), task.vocabulary.eos]
        more = {"global_attention_mask": (torch.arange(source.size(1)) == 0).long()[None]}
        logits = network(
            input_ids=source,
            decoder_input_ids=torch.tensor([frame.prompt + target[:-1]]),
            **(more if "global_attention_mask" in card.generate else {}),
        ).logits[0, -len(target) :]
        bits += F.cross_entropy(logits, torch.tensor(target), reduction="sum").item() / math.log(2)
        tokens += len(target)
    flags = ["--task", "mixlingual", "--path", trained, "--valid-subset", "test", "--batch-size", 1]
    (ours,) = fairseq("validate", data_bin, *flags, "--log-format", "json").logged("test")[-1:]
    assert ours["test_loss"] == pytest.approx(bits / tokens, abs=0.002)
    assert len(tokenizer) <= len(task.vocabulary)
