"""Files that the first release wrote. Never regenerate them: users have files like these."""

from pathlib import Path

import pytest
import torch
from commands import fairseq, train

from fairseq_mixlingual import Summarizer

STORED = Path(__file__).parent / "format1"


@pytest.mark.parametrize("task", ["mixlingual", "unilm"])
def test_a_stored_checkpoint_has_its_old_loss_and_summarizes(task):
    checkpoint = STORED / f"{task}.pt"
    flags = ["--task", task, "--path", checkpoint, "--batch-size", 20, "--log-format", "json"]
    (valid,) = fairseq("validate", STORED / "data-bin", *flags).logged("valid")[-1:]

    then = torch.load(checkpoint)["extra_state"]["val_loss"]
    assert valid["valid_loss"] == pytest.approx(then, abs=0.002)
    assert Summarizer.load(checkpoint).summarize(["Sales grew."], "zh", max_len=5) != [""]


def test_a_stored_run_resumes(tmp_path):
    sizes = "--encoder-layers 1 --decoder-layers 1 --encoder-attention-heads 2"
    sizes += " --encoder-embed-dim 8 --encoder-ffn-embed-dim 8"
    flags = ["--objectives", "cls", "--restore-file", STORED / "mixlingual.pt", "--max-update", 41]
    (epoch,) = train(STORED / "data-bin", tmp_path, *flags, *sizes.split()).logged("train")
    assert epoch["train_num_updates"] == 41
