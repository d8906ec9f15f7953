import os
import subprocess
import sys

import pytest
import torch
from commands import USER_DIR, generate, train, train_flags
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

FIVE = ["--objectives", "mlm,dae,ms,cmlm,mt"]


def test_each_objectives_loss_is_in_the_log_and_in_tensorboard(data_bin, tmp_path):
    flags = ["--epoch-size", 64, "--tensorboard-logdir", tmp_path, "--max-source-positions", 12]
    result = train(data_bin, tmp_path, *FIVE, *flags)

    scalars = EventAccumulator(str(tmp_path / "valid")).Reload()
    for name in FIVE[1].split(","):
        assert result.logged("train")[0][f"train_{name}_loss"] > 1
        logged = result.logged("valid")[0][f"valid_{name}_loss"]
        assert scalars.Scalars(f"{name}_loss")[0].value == pytest.approx(logged)
    assert "of 1,995 sources are truncated to their first 11 tokens" in result.out
    assert result.logged("train")[0]["train_bsz"] == 32  # and none was dropped
    assert "Warning" not in result.err


def test_noise_is_fresh_each_epoch_in_loader_workers(data_bin, tmp_path):
    same_lines = ["--objectives", "dae", "-s", "en", "--max-pairs", 8, "--lr", 1e-30]
    flags = [*same_lines, "--max-update", 3, "--disable-validation", "--no-save"]
    losses = [
        [epoch["train_loss"] for epoch in result.logged("train")]
        for result in (train(data_bin, tmp_path, *flags, "--num-workers", n) for n in (0, 1))
    ]
    assert losses[0] == losses[1]
    assert len(set(losses[1])) == 3


@pytest.mark.parametrize("optimizer", ["radam", "muon"])
def test_resumed_run_equals_uninterrupted_run(data_bin, tmp_path, optimizer):
    flags = [*FIVE, "--epoch-size", 100, "--dropout", 0.1, "--disable-validation"]
    flags += ["--optimizer", optimizer]
    train(data_bin, tmp_path / "whole", *flags, "--max-update", 10)
    for stop in (3, 4, 10):  # within an epoch, and at its end
        train(data_bin, tmp_path / "parts", *flags, "--max-update", stop)

    whole, parts = (torch.load(tmp_path / run / "checkpoint_last.pt") for run in ("whole", "parts"))
    torch.testing.assert_close(whole["model"], parts["model"], atol=0, rtol=0)


def test_the_best_checkpoint_can_be_chosen_by_rouge(data_bin, finetuned, tmp_path):
    flags = ["--objectives", "cls,ms", "-s", "en", "-t", "zh", "--finetune-from-model", finetuned]
    flags += ["--best-checkpoint-metric", "rouge1", "--maximize-best-checkpoint-metric"]
    (valid,) = train(data_bin, tmp_path, *flags).logged("valid")

    same = ["--objectives", "cls", "--gen-subset", "valid", "--beam", 1, "--scoring", "rouge"]
    printed = generate(data_bin, tmp_path / "checkpoint_best.pt", *same).out
    assert valid["valid_rouge1"] > 50
    assert f"rouge1 = {valid['valid_rouge1']:.2f}" in printed


def test_validation_that_stops_short_of_any_rouge_says_so(data_bin, tmp_path):
    flags = ["--objectives", "cls,mlm", "--max-valid-steps", 0, "--batch-size-valid", 1]
    flags += ["--best-checkpoint-metric", "rouge1", "--maximize-best-checkpoint-metric"]
    assert "raise --max-valid-steps" in train(data_bin, tmp_path, *flags, check=False).error


@pytest.mark.parametrize(("task", "more"), [("mixlingual", []), ("unilm", ["--bf16"])])
def test_muon_learns_sooner_than_radam(data_bin, tmp_path, task, more):
    flags = ["--objectives", "cls", "--disable-validation", "--max-update", 10, "--lr", 2e-2]

    def loss(optimizer):
        chosen = [*flags, *more, "--optimizer", optimizer]
        run = train(data_bin, tmp_path / optimizer, *chosen, task=task)
        return run.logged("train")[-1]["train_loss"]

    assert loss("muon") < loss("radam") - 0.1


@pytest.mark.slow
def test_size_flags_count_and_the_plugin_may_be_imported_first(data_bin, tmp_path):
    program = "import fairseq_mixlingual; from fairseq_cli.train import cli_main; cli_main()"
    flags = [*train_flags(data_bin, tmp_path), *FIVE, "--encoder-embed-dim", "32"]
    flags += ["--user-dir", USER_DIR, "--disable-validation"]
    subprocess.run([sys.executable, "-c", program, *flags], check=True, capture_output=True)

    weights = torch.load(tmp_path / "checkpoint_last.pt", weights_only=True)["model"]
    assert weights["decoder.layers.0.fc1.weight"].shape == (128, 32)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--objectives", "mlm,nmt"], "unknown objective 'nmt'; choose from mlm, dae"),
        (["--objectives", "cls", "-t", "fr"], "unknown language 'fr'"),
        (["--objectives", "cls", "-s", "en", "-t", "en"], "cls needs a `summaries` corpus in two"),
        ([*FIVE, "--restore-file", "checkpoint_lats.pt"], "checkpoint_lats.pt is not a file"),
        ([*FIVE, "--arch", "unilm_tiny"], "--task mixlingual cannot use unilm_tiny"),
        ([*FIVE, "--criterion", "cross_entropy"], "needs `--criterion mixlingual_loss`"),
        (["--objectives", "cls", "--best-checkpoint-metric", "rouge1"], "add --maximize-best"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(data_bin, tmp_path, flags, message):
    assert message in train(data_bin, tmp_path, *flags, check=False).error
    assert not list(tmp_path.glob("*.pt"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--encoder-attention-heads", 8, "--finetune-from-model"], "--encoder-attention-heads 4"),
        (["--restore-file"], "belongs to another run"),
    ],
)
def test_weights_that_merely_fit_are_refused(data_bin, pretrained, tmp_path, flags, message):
    result = train(data_bin, tmp_path, "--objectives", "cls", *flags, pretrained, check=False)
    assert message in result.error


@pytest.mark.skipif("MIXLINGUAL_OTHER_BIN" not in os.environ, reason="needs the other fairseq")
def test_a_run_passes_to_the_other_fairseq_and_back(data_bin, tmp_path):
    """MIXLINGUAL_OTHER_BIN is the bin folder of an environment that has the other one."""
    flags = ["--objectives", "cls", "-s", "en", "-t", "zh", "--disable-validation"]
    train(data_bin, tmp_path / "whole", *flags, "--max-update", 6)

    train(data_bin, tmp_path / "shared", *flags, "--max-update", 2)
    other = [f"{os.environ['MIXLINGUAL_OTHER_BIN']}/fairseq-train", "--user-dir", USER_DIR]
    other += [*train_flags(data_bin, tmp_path / "shared"), *flags, "--max-update", "4"]
    subprocess.run(other, check=True, capture_output=True)
    assert (
        len(generate(data_bin, tmp_path / "shared/checkpoint_last.pt", "--max-len-b", 2).printed())
        == 20
    )
    train(data_bin, tmp_path / "shared", *flags, "--max-update", 6)

    whole, shared = (
        torch.load(tmp_path / run / "checkpoint_last.pt") for run in ("whole", "shared")
    )
    torch.testing.assert_close(whole["model"], shared["model"], atol=1e-4, rtol=0)


@pytest.mark.parametrize(("positions", "level"), [(12, "WARNING"), (32, "INFO")])
def test_truncation_is_always_counted_and_is_a_warning_if_common(
    data_bin, tmp_path, positions, level
):
    flags = ["--objectives", "cls", "-s", "en", "-t", "zh", "--disable-validation"]
    result = train(data_bin, tmp_path, *flags, "--max-source-positions", positions)

    (line,) = (line for line in result.out.splitlines() if "sources are truncated" in line)
    assert f"| {level} |" in line
