"""Files that the first release wrote. Never regenerate them: users have files like these.

That release also wrote what is expected here: summaries.json and the *.resumed.pt weights.
"""

import json
from pathlib import Path

import pytest
import torch
from commands import fairseq, mixlingual, train
from jobs import load

from fairseq_mixlingual import Summarizer

STORED = Path(__file__).parent / "format1"
RECORDED = json.loads((STORED / "summaries.json").read_bytes())


@pytest.mark.parametrize("task", ["mixlingual", "unilm"])
def test_a_stored_checkpoint_has_its_old_loss_and_summarizes(task):
    checkpoint = STORED / f"{task}.pt"
    flags = ["--task", task, "--path", checkpoint, "--batch-size", 20, "--log-format", "json"]
    (valid,) = fairseq("validate", STORED / "data-bin", *flags).logged("valid")[-1:]

    then = torch.load(checkpoint)["extra_state"]["val_loss"]
    assert valid["valid_loss"] == pytest.approx(then, abs=0.002)
    assert Summarizer.load(checkpoint).summarize(["Sales grew."], "zh", max_len=5, raw=True) != [""]


@pytest.mark.parametrize("model", ["mixlingual.pt", "unilm.pt", "export"])
def test_a_stored_model_writes_its_old_summaries(model):
    summarizer = Summarizer.load(STORED / model)
    cases = [case for case in RECORDED["cases"] if case["model"] == model]
    found = [
        summarizer.summarize(RECORDED["articles"], **case["settings"], raw=True) for case in cases
    ]
    assert cases and found == [case["summaries"] for case in cases]


@pytest.mark.parametrize("task", ["mixlingual", "unilm"])
def test_a_stored_run_resumes_with_its_optimizer_to_the_old_weights(tmp_path, task):
    sizes = "--encoder-layers 1 --encoder-attention-heads 2 --encoder-embed-dim 8"
    sizes += " --encoder-ffn-embed-dim 8 --max-source-positions 50 --max-target-positions 30"
    sizes += " --decoder-layers 1" if task == "mixlingual" else " --max-positions 80"
    flags = ["--objectives", "cls", "--restore-file", STORED / f"{task}.pt", "--max-update", 43]
    train(STORED / "data-bin", tmp_path, *flags, *sizes.split(), task=task)

    expected = torch.load(STORED / f"{task}.resumed.pt")
    torch.testing.assert_close(load(tmp_path)["model"], expected, rtol=0, atol=2e-5)


def test_a_stored_bert_vocabulary_splits_and_joins_text_as_it_did():
    data_bin = STORED / "bert-bin"
    stored = mixlingual("decode", data_bin, "summaries/en-en", "train", "source").out
    assert stored.splitlines()[:2] == [
        "sales grew by 3.5% in may, the firm said.",
        "the cafe gave 71 computers to schools in cairo.",
    ]
    pieces = mixlingual("encode", data_bin, "--lang", "en", stdin="The café's schooling\n").out
    assert pieces == "the c ##a ##f ##e ' s school ##ing\n"
