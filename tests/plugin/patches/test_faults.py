import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
import torch
from commands import fairseq, generate, mixlingual, train
from jobs import Job, assert_same_weights, load, updates

KILLS = int(os.environ.get("MIXLINGUAL_KILLS", 4))
UPDATES = 10 * KILLS
RUN = ["--dropout", 0.1, "--max-update", UPDATES, "--save-interval-updates", 3]
RUN += ["--keep-interval-updates", 1, "--max-valid-steps", 0, "--batch-size-valid", 8]
RUN += ["--lr-scheduler", "inverse_sqrt", "--warmup-updates", 5]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory, data_bin):
    folder = tmp_path_factory.mktemp("uninterrupted")
    Job(data_bin, folder, *RUN).succeed()
    return folder


def half_written(folder):
    return [path for path in folder.iterdir() if path.suffix != ".pt"]


def stop_during_a_save(job, folder):
    while True:
        job.wait_until(lambda: half_written(folder))
        job.send(signal.SIGSTOP)
        time.sleep(0.02)
        if half_written(folder):
            return
        job.send(signal.SIGCONT)


def test_a_run_that_is_killed_again_and_again_ends_with_the_same_weights(
    tmp_path, data_bin, uninterrupted
):
    rng, during_a_save = random.Random(0), 0
    for number in range(KILLS):
        job = Job(data_bin, tmp_path, *RUN)
        job.wait_for_updates(rng.randint(1, 7))
        if number % 2:
            stop_during_a_save(job, tmp_path)
        else:
            time.sleep(rng.uniform(0, 0.03))
        job.send(signal.SIGKILL)
        assert job.result().status == -signal.SIGKILL
        during_a_save += bool(half_written(tmp_path))
        for path in tmp_path.glob("*.pt"):
            assert torch.load(path, weights_only=True)["model"]
    resumed_from = updates(tmp_path)
    Job(data_bin, tmp_path, *RUN).succeed()

    print(f"{KILLS} kills, {during_a_save} during a save, the last after update {resumed_from}")
    assert during_a_save >= KILLS // 2 and resumed_from > 0
    assert_same_weights(tmp_path, uninterrupted)
    assert_same_weights(tmp_path, uninterrupted, name="best")
    assert not half_written(tmp_path)


def test_sigterm_to_trainer_and_workers_saves_and_loses_no_update(
    tmp_path, data_bin, uninterrupted
):
    rarely = ["--save-interval-updates", 0, "--save-interval", 1000]
    job = Job(data_bin, tmp_path, *RUN, *rarely, "--num-workers", 1, "--data-buffer-size", 0)
    job.wait_for_updates(2)
    job.send(signal.SIGTERM)
    result = job.result()

    assert (result.status, result.err) == (143, "")
    assert 2 <= updates(tmp_path) == len(result.logged("train_inner")) < UPDATES
    Job(data_bin, tmp_path, *RUN).succeed()
    assert_same_weights(tmp_path, uninterrupted)


def test_a_finished_run_is_left_alone(tmp_path, data_bin, uninterrupted):
    shutil.copy(uninterrupted / "checkpoint_last.pt", tmp_path)
    assert "nothing to do" in Job(data_bin, tmp_path, *RUN).succeed().out
    assert updates(tmp_path) == UPDATES


def test_a_failed_save_is_one_line_and_spares_the_old_checkpoint(tmp_path, data_bin, uninterrupted):
    last = Path(shutil.copy(uninterrupted / "checkpoint_last.pt", tmp_path))
    before = last.read_bytes()
    longer = [*RUN, "--max-update", UPDATES + 1]
    error = Job(data_bin, tmp_path, *longer, largest_file=len(before) // 2).result().error

    assert str(tmp_path / "checkpoint_") in error and "File too large" in error
    assert last.read_bytes() == before
    assert list(tmp_path.iterdir()) == [last]


def test_checkpoint_last_is_replaced_and_never_written_over(tmp_path, data_bin, uninterrupted):
    last = Path(shutil.copy(uninterrupted / "checkpoint_last.pt", tmp_path))
    before = last.read_bytes()
    with open(last, "rb") as reader:  # checkpoint_1_N.pt is saved, and then copied
        more = ["--max-update", UPDATES + 1, "--save-interval-updates", 1]
        Job(data_bin, tmp_path, *RUN, *more).succeed()
        assert reader.read() == before
    assert len(list(tmp_path.iterdir())) > 1 and updates(tmp_path) == UPDATES + 1


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_no_command_runs_code_from_a_checkpoint(tmp_path, data_bin, uninterrupted, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # a common cure for old fairseq
    bad, sign, out = tmp_path / "bad.pt", tmp_path / "ran", tmp_path / "out"
    torch.save({**load(uninterrupted), "criterion": MakesAFolder(sign)}, bad)
    validate = [data_bin, "--task", "mixlingual", "--path", bad, "--batch-size", 8]
    results = [
        train(data_bin, out, "--objectives", "mt", "--restore-file", bad, check=False),
        generate(data_bin, bad, check=False),
        fairseq("validate", *validate, check=False),
        mixlingual("summarize", bad, check=False),
        mixlingual("average", bad, "--output", out / "mean.pt", check=False),
        mixlingual("export", bad, out / "export", check=False),
    ]
    assert all("could run code" in result.error for result in results)
    assert not sign.exists()
