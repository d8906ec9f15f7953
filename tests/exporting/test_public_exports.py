"""Exports of public models, and of ours to transformers."""

from dataclasses import replace

import pytest
import torch
from commands import mixlingual
from public_models import AWKWARD, FAMILIES, TELLING, generate, load

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.exporting import ctranslate2_export, transformers_export
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.models.transformer import Transformer
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

ROUTE = {"objective": "mt", "source_lang": "en", "target_lang": "zh"}


@pytest.fixture(scope="module")
def articles(corpus):
    return (corpus / "synthetic.en-zh.test.source").read_text().splitlines()[:6]


@pytest.mark.parametrize("family", FAMILIES)
def test_both_exports_write_what_the_model_does(public, articles, tmp_path, family):
    checkpoint, texts = open_checkpoint(public(family)), [text[:60].strip() for text in articles]
    model, task = load_network(checkpoint), checkpoint.task
    ctranslate2_export.export_to_ctranslate2(model, task, tmp_path / "fast", "float32")
    transformers_export.export_to_transformers(model, task, tmp_path / "plain")

    expected = generate(public(family), texts, **TELLING[family])
    assert Summarizer.load(tmp_path / "fast").summarize(["", *texts], **ROUTE, raw=True) == [
        "",
        *expected,
    ]
    assert generate(tmp_path / "plain", texts, **TELLING[family]) == expected


@pytest.mark.parametrize("pre_norm", [True, False])
@pytest.mark.parametrize("input_scale", [1.0, 0.5])
def test_our_transformer_has_a_twin_with_its_logits(
    finetuned, articles, tmp_path, pre_norm, input_scale
):
    checkpoint = Checkpoint(finetuned)
    task, vocabulary = checkpoint.task, checkpoint.task.vocabulary
    shape = replace(checkpoint.shape, normalize_before=pre_norm, input_scale=input_scale)
    torch.manual_seed(0)
    model = Transformer(shape, len(vocabulary), vocabulary.pad).eval()
    for weight in model.parameters():
        weight.data += 0.05 * torch.randn_like(weight)
    transformers_export.export_to_transformers(model, task, tmp_path / "twin")

    tokenizer, twin = load(tmp_path / "twin")
    batch = tokenizer(articles, padding=True, return_tensors="pt")
    previous = torch.tensor(
        [[*framing_of(vocabulary)(Route("cls", "en", "zh")).prompt, 500, 600]] * 6
    )
    expected = model.states(batch["input_ids"], previous)[0] @ model.embedding.T
    logits = twin(
        batch["input_ids"], batch["attention_mask"], decoder_input_ids=previous, use_cache=False
    ).logits
    torch.testing.assert_close(logits.flatten(0, 1), expected, atol=2e-3, rtol=0)


def test_transformers_splits_and_summarizes_as_our_model_does(grown, finetuned, articles, tmp_path):
    mixlingual("export", grown, tmp_path / "twin", "--format", "transformers")
    tokenizer, vocabulary = load(tmp_path / "twin")[0], Checkpoint(grown).task.vocabulary
    for text in [*articles, *AWKWARD[:4], "Größe </s> <cls> zwei 销售"]:
        assert tokenizer(text)["input_ids"] == [*vocabulary.encode(text, "en"), vocabulary.eos]
    expected = Summarizer.load(finetuned).summarize(articles, beam=1, raw=True)
    assert generate(tmp_path / "twin", articles, num_beams=1) == expected
    with pytest.raises(InputError, match="name the checkpoint"):
        Summarizer.load(tmp_path / "twin")

    (tmp_path / "twin/notes.txt").write_text("mine")
    assert "name a new folder" in mixlingual("export", grown, tmp_path / "twin", check=False).error
