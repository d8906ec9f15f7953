import shutil
from pathlib import Path

import pytest
import torch
from commands import fairseq, train, train_flags
from jobs import load, updates
from stored_models import MIXLINGUAL

STORED = Path(__file__).parents[2] / "stored/format1"  # its models have sizes that no --arch has


def train_without_arch(save_dir, *more, task="mixlingual", check=True):
    flags = train_flags(STORED / "data-bin", save_dir, task)
    at = flags.index("--arch")
    del flags[at : at + 2]
    return fairseq("train", *flags, "--objectives", "cls", *more, check=check)


@pytest.mark.parametrize("task", ["mixlingual", "unilm"])
def test_fine_tuning_takes_the_sizes_but_not_the_dropout_from_the_checkpoint(tmp_path, task):
    start = ["--finetune-from-model", STORED / f"{task}.pt"]
    start += ["--max-source-positions", 50, "--max-target-positions", 30]
    train_without_arch(tmp_path, *start, "--dropout", 0.25, task=task)
    model = load(tmp_path)["cfg"]["model"]
    assert (model["_name"], model["encoder_embed_dim"]) == (f"{task}_tiny", 8)
    assert model["dropout"] == 0.25


def test_a_run_resumes_with_its_arch_and_no_sizes(tmp_path):
    shutil.copy(STORED / "mixlingual.pt", tmp_path / "checkpoint_last.pt")
    train_without_arch(tmp_path, "--arch", "mixlingual_tiny", "--max-update", 41)
    assert updates(tmp_path) == 41


@pytest.mark.parametrize("given", [("--encoder-layers", 3), ("--arch", "mixlingual_small")])
def test_a_flag_that_disagrees_with_the_checkpoint_is_refused(tmp_path, given):
    start = ["--finetune-from-model", STORED / "mixlingual.pt"]
    assert "--encoder-layers 1" in train_without_arch(tmp_path, *start, *given, check=False).error


def test_a_run_from_nothing_needs_an_arch(tmp_path):
    assert "an --arch from mixlingual_base" in train_without_arch(tmp_path, check=False).error


@pytest.mark.parametrize(
    ("schedule", "warning"),
    [
        ("tri_stage --warmup-steps 3", "--warmup-steps 3 is longer than the run (--max-update 2)"),
        ("inverse_sqrt --warmup-updates 9", "shorten it, as with `--warmup-updates 1`"),
        ("inverse_sqrt --warmup-updates 2", None),
    ],
)
def test_a_warm_up_longer_than_the_run_gets_a_warning(tmp_path, schedule, warning):
    flags = ["--arch", "mixlingual_tiny", "--no-save", "--disable-validation", "--decay-steps", 9]
    flags = flags if "tri_stage" in schedule else flags[:-2]
    log = train_without_arch(tmp_path, *flags, "--lr-scheduler", *schedule.split()).out
    assert warning in log if warning else "longer than the run" not in log


def test_a_resume_with_other_batches_warns_and_starts_its_epoch_again(tmp_path):
    MIXLINGUAL.train(tmp_path)  # two of three batches
    run = MIXLINGUAL.train(tmp_path, "--max-tokens", 900, "--batch-size", 12, "--max-update", 3)
    assert "--max-tokens was None and is now 900, and --batch-size was 4" in run.out
    assert [(line["epoch"], line["bsz"]) for line in run.logged("train_inner")] == [(1, 12)]


@pytest.mark.slow
def test_a_resume_that_would_fail_or_undo_the_run_is_refused(tmp_path, monkeypatch):
    def resume(*flags, **start):
        return MIXLINGUAL.train(tmp_path, "--max-update", 3, *flags, check=False, **start).error

    MIXLINGUAL.train(tmp_path)
    assert "cannot be resumed" in resume("--freeze-embeddings")
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    assert "--restore-file would undo" in resume(start="--restore-file")


def test_fine_tuning_does_not_inherit_the_hours_of_its_start(data_bin, pretrained, tmp_path):
    state = torch.load(pretrained)
    state["extra_state"]["previous_training_time"] = 7200
    torch.save(state, tmp_path / "start.pt")
    flags = ["--objectives", "cls", "--finetune-from-model", tmp_path / "start.pt"]
    flags += ["--stop-time-hours", 1, "--max-update", 3, "--disable-validation"]
    (epoch,) = train(data_bin, tmp_path / "run", *flags).logged("train")
    assert epoch["train_num_updates"] == 3
