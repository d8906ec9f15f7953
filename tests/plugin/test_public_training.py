"""Public models through the stock commands: import, prepare, train, generate, export."""

import shutil

import pytest
import torch
from commands import fairseq, generate, mixlingual, train
from jobs import Job, assert_same_weights, two_ranks
from public_models import generate as plain_transformers
from public_models import load

from fairseq_mixlingual import Summarizer, import_model
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.training.preparing import prepare
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

FLAGS = ["--arch", "mixlingual_pretrained", "-s", "en", "-t", "zh", "--batch-size", 8]
MIXTURE = ["--objectives", "cls=4,mlm=1,dae=1"]
QUICK = ["--disable-validation", "--epoch-size", 400]


@pytest.fixture(scope="session")
def start(once, public, corpus):
    """`start(family)` is a folder with the imported start.pt, and a data-bin for it."""

    def make(family, out):
        out.mkdir(exist_ok=True)
        import_model(public(family), out / "start.pt", extend_to=corpus / "corpora.yaml")
        prepare(corpus / "corpora.yaml", out / "data-bin", vocabulary=out / "start.pt", workers=1)

    return lambda family: once(f"start-{family}", lambda out: make(family, out))


@pytest.fixture(scope="module")
def articles(corpus):
    return (corpus / "synthetic.en-zh.test.source").read_text().splitlines()


def own_weights(start, model):
    """Without the rows that it has gained for the corpus's Chinese comma, which always train."""
    shapes = {name: weight.shape for name, weight in open_checkpoint(model).weights.items()}
    return {name: weight[: shapes[name][0]] for name, weight in start.weights.items()}


def tune(folder, out, *flags, check=True):
    origin = ["--finetune-from-model", folder / "start.pt"]
    return train(folder / "data-bin", out, *FLAGS, *origin, *flags, check=check)


def assert_transformers_agrees(checkpoint, folder, articles):
    mixlingual("export", checkpoint, folder, "--format", "transformers")
    frame = framing_of(Checkpoint(checkpoint).task.vocabulary)(Route("cls", "en", "zh"))
    assert repr(frame.prefix) in (folder / "README.md").read_text()
    ours, texts = Summarizer.load(checkpoint), articles[:6]
    assert plain_transformers(folder, texts, frame.prefix) == ours.summarize(texts, raw=True)

    # So little training leaves many outputs empty, so some are made to go on.
    search = {"no_repeat_ngram_size": 2, "beam": 3, "min_len": 8}
    theirs = {"no_repeat_ngram_size": 2, "num_beams": 3, "min_length": 8 + len(frame.prompt)}
    expected = ours.summarize(texts, **search, raw=True)
    assert (
        all(expected) and Summarizer.load(folder).summarize(texts, **search, raw=True) == expected
    )
    assert plain_transformers(folder, texts, frame.prefix, **theirs) == expected


@pytest.mark.parametrize(
    "family",
    [
        "t5",
        "bart",
        *(pytest.param(f, marks=pytest.mark.slow) for f in ("mbart50", "m2m100", "marian-multi")),
    ],
)
def test_transformers_writes_what_summarize_does_after_training(start, articles, tmp_path, family):
    run = tune(start(family), tmp_path, *MIXTURE, *QUICK, "--max-update", 20, "--log-interval", 10)
    first, last = run.logged("train_inner")
    assert last["loss"] < first["loss"] and {"cls_loss", "mlm_loss", "dae_loss"} <= last.keys()
    assert_transformers_agrees(tmp_path / "checkpoint_last.pt", tmp_path / "export", articles)


@pytest.mark.slow
def test_the_loss_is_that_of_transformers(start, corpus, articles, tmp_path):
    folder = start("t5")
    mixlingual("export", folder / "start.pt", tmp_path / "export", "--format", "transformers")
    tokenizer, model = load(tmp_path / "export")
    flags = ["--task", "mixlingual", "--path", folder / "start.pt", "--valid-subset", "test"]
    flags += [
        "--objectives",
        "cls",
        "-s",
        "en",
        "-t",
        "zh",
        "--batch-size",
        7,
        "--log-format",
        "json",
    ]
    (ours,) = fairseq("validate", folder / "data-bin", *flags).logged("test")[-1:]

    titles = (corpus / "synthetic.en-zh.test.target").read_text().splitlines()
    sources = [f"summarize English to Chinese: {text}" for text in articles]
    batch = tokenizer(sources, text_target=titles, padding=True, return_tensors="pt")
    batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
    assert ours["test_loss"] == pytest.approx(model(**batch).loss.item() / 0.693147, abs=0.002)


def test_all_six_objectives_validate_resume_exactly_and_generate(start, articles, tmp_path):
    folder, flags = start("bart"), ["--objectives", "mlm,dae,ms,cmlm,mt,cls", "--dropout", 0.1]
    flags += ["--epoch-size", 96, "--max-update", 6, "--save-interval-updates", 3]
    tune(folder, tmp_path / "whole", *flags, "--disable-validation")
    (tmp_path / "resumed").mkdir()
    shutil.copy(tmp_path / "whole/checkpoint_1_3.pt", tmp_path / "resumed/checkpoint_last.pt")
    resumed = tune(folder, tmp_path / "resumed", *flags, "--valid-rouge", "--batch-size-valid", 256)

    valid = resumed.logged("valid")[-1]
    assert {
        f"valid_{name}_loss" for name in ("mlm", "dae", "ms", "cmlm", "mt", "cls")
    } < valid.keys()
    assert "valid_rouge1" in valid
    assert_same_weights(tmp_path / "whole", tmp_path / "resumed")
    last = tmp_path / "resumed/checkpoint_last.pt"
    printed = generate(folder / "data-bin", last, "--objectives", "cls", "--max-len-b", 9).printed()
    assert printed == Summarizer.load(last).summarize(
        articles, beam=5, min_len=1, max_len=9, raw=True
    )


@pytest.mark.slow
def test_lora_trains_only_adapters_and_is_merged_to_average_and_export(
    start, public, articles, tmp_path
):
    folder, flags = start("flan-t5"), [*MIXTURE, *QUICK, "--lr", 0.05, "--checkpoint-activations"]
    tune(
        folder, tmp_path, *flags, "--lora-rank", 2, "--max-update", 8, "--save-interval-updates", 4
    )
    first, (half, last) = (
        Checkpoint(folder / "start.pt"),
        (tmp_path / f"checkpoint_1_{n}.pt" for n in (4, 8)),
    )
    stored = Checkpoint(last).state["model"]
    own = own_weights(first, public("flan-t5"))
    assert all(stored[name][: len(w)].equal(w) for name, w in own.items() if name in stored)
    name = "network.decoder.block.0.layer.0.SelfAttention.q.weight"
    assert stored[name.replace(".weight", ".base_layer.weight")].equal(first.weights[name])
    assert not Checkpoint(last).weights[name].equal(first.weights[name])

    with_adapters = generate(folder / "data-bin", last, "--beam", 1, "--max-len-b", 9).printed()
    assert with_adapters == Summarizer.load(last).summarize(
        articles, min_len=1, max_len=9, raw=True
    )
    mixlingual("average", half, last, "--output", tmp_path / "mean.pt")
    mean = (Checkpoint(half).weights[name] + Checkpoint(last).weights[name]) / 2
    torch.testing.assert_close(Checkpoint(tmp_path / "mean.pt").state["model"][name], mean)
    assert_transformers_agrees(last, tmp_path / "export", articles)

    again = ["--finetune-from-model", last, "--lora-rank", 0, "--lr", 0, "--max-update", 1]
    tune(folder, tmp_path / "whole", *MIXTURE, *QUICK, *again)
    after = Checkpoint(tmp_path / "whole/checkpoint_last.pt").state["model"]
    torch.testing.assert_close(after, Checkpoint(last).weights)


@pytest.mark.slow
def test_two_ranks_equal_one_that_accumulates(start, tmp_path):
    folder, flags = start("m2m100"), [*FLAGS, *MIXTURE, "--disable-validation", "--epoch-size", 64]
    flags += ["--finetune-from-model", folder / "start.pt", "--max-update", 3]
    for rank in two_ranks(folder / "data-bin", tmp_path / "two", *flags):
        rank.succeed()
    Job(folder / "data-bin", tmp_path / "one", *flags, "--update-freq", 2).succeed()
    assert_same_weights(tmp_path / "one", tmp_path / "two", 1e-4)


@pytest.mark.slow
def test_frozen_parts_stay_and_the_others_learn(start, public, tmp_path):
    frozen = ["--freeze-embeddings", "--freeze-encoder-layers", 1, "--freeze-decoder-layers", 1]
    tune(start("t5"), tmp_path, *MIXTURE, *QUICK, *frozen, "--bf16", "--lr", 5)
    before, after = (
        Checkpoint(start("t5") / "start.pt"),
        Checkpoint(tmp_path / "checkpoint_last.pt"),
    )
    own = own_weights(before, public("t5"))
    changed = {
        name for name, w in own.items() if not after.weights[name][: len(w)].equal(w.bfloat16())
    }
    assert after.parameters == before.parameters
    assert {name.split(".")[1] for name in changed} == {"encoder", "decoder"}
    assert not [name for name in changed if "block.0" in name or "embed" in name]


@pytest.mark.slow
def test_a_new_language_gets_a_code_and_leaves_the_old_ones_alone(start, articles, empty):
    folder = start("mbart50")
    empty.data_bin.mkdir()
    shutil.copy(folder / "data-bin/vocabulary.json", empty.data_bin)
    rows = [(text, text[::-1]) for text in articles]
    corpus = empty.pairs("news", "summaries", ("en", "tlh"), train=rows)
    empty.list(corpus, languages=["en", "zh", "tlh"], vocabulary=str(folder / "start.pt"))
    grown = empty.folder / "grown.pt"
    flags = ["--lang", "tlh", "--checkpoint", folder / "start.pt", "--output", grown]
    mixlingual("add-language", empty.manifest, empty.data_bin, *flags)
    empty.run()

    old, new = (load_network(Checkpoint(path)).embedding for path in (folder / "start.pt", grown))
    assert new[: len(old)].equal(old) and empty.vocabulary.symbols[-1] == "tlh"
    flags = ["--objectives", "cls", "-t", "tlh", "--finetune-from-model", grown]
    train(empty.data_bin, empty.folder / "run", *FLAGS, *flags)
    assert Summarizer.load(empty.folder / "run/checkpoint_last.pt").summarize(
        articles[:1], max_len=4, raw=True
    )


def test_a_language_that_the_tokenizer_lacks_is_refused_before_any_work(public, empty):
    rows = [(f"Sales grew {n} percent.", "Продажи выросли, сообщила компания.") for n in range(9)]
    empty.list(empty.pairs("news", "summaries", ("en", "ru"), train=rows), languages=["en", "ru"])
    error = empty.run("--vocabulary", public("marian"), check=False).error
    assert "news.train.1" in error and "Russian tokens are unknown" in error and "mt5" in error
    assert not empty.data_bin.exists()


def test_mismatches_get_one_line(start, data_bin, tmp_path):
    flags = ["--objectives", "cls", "--arch", "mixlingual_pretrained"]
    assert (
        "mixlingual import" in train(start("t5") / "data-bin", tmp_path, *flags, check=False).error
    )
    origin = ["--finetune-from-model", start("t5") / "start.pt"]
    assert "has vocabulary" in train(data_bin, tmp_path, *flags, *origin, check=False).error
    scratch = train(start("t5") / "data-bin", tmp_path, "--objectives", "cls", check=False)
    assert "--arch mixlingual_pretrained" in scratch.error
