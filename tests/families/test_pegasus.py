"""PEGASUS: all that a new family needs is its one module."""

import pytest
import torch
from commands import mixlingual, train
from public_models import generate, learn_pieces, transformers

from fairseq_mixlingual import Summarizer, export, import_model, prepare


@pytest.fixture(scope="module")
def texts(corpus):
    return (corpus / "synthetic.en-en.train.source").read_text().splitlines()[:300]


@pytest.fixture(scope="module")
def pegasus(texts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pegasus")
    controls = [
        "<pad>",
        "</s>",
        "<mask_1>",
        "<mask_2>",
        *(f"<unk_{n}>" for n in range(2, 103)),
        "<unk>",
    ]
    vocab = [*((name, 0.0) for name in controls), *learn_pieces(texts)[1]]
    transformers.PegasusTokenizer(vocab=vocab).save_pretrained(folder)
    sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 48}
    config = {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()}
    config |= {"d_model": 32, "vocab_size": len(vocab), "scale_embedding": True, "init_std": 0.3}
    torch.manual_seed(0)
    model = transformers.PegasusForConditionalGeneration(transformers.PegasusConfig(**config))
    model.generation_config.update(max_length=12, num_beams=3, length_penalty=0.8)
    model.save_pretrained(folder)
    return folder


def test_it_and_its_exports_write_what_transformers_does(pegasus, texts, tmp_path):
    expected, summarizer = generate(pegasus, texts[:6]), Summarizer.load(pegasus)
    assert summarizer.summarize(texts[:6], raw=True) == expected and len(set(expected)) > 1
    assert summarizer._model.engine.model.runs_packed

    plain = export(pegasus, tmp_path / "plain", format="transformers")
    assert generate(plain, texts[:6]) == expected
    fast = Summarizer.load(export(pegasus, tmp_path / "fast"))
    assert fast.summarize(texts[:6], raw=True, beam=1) == generate(pegasus, texts[:6], num_beams=1)


@pytest.mark.slow
def test_it_trains(pegasus, corpus, tmp_path):
    start = import_model(pegasus, tmp_path / "start.pt")
    data_bin = prepare(corpus / "corpora.yaml", tmp_path / "data-bin", vocabulary=start)
    flags = ["--arch", "mixlingual_pretrained", "--objectives", "cls", "-s", "en", "-t", "zh"]
    flags += ["--max-update", 10, "--log-interval", 1, "--disable-validation"]
    first, *_, last = train(data_bin, tmp_path, *flags, "--finetune-from-model", start).logged(
        "train_inner"
    )
    assert last["loss"] < first["loss"]
    assert "pegasus" in mixlingual("inspect", tmp_path / "checkpoint_last.pt").out
