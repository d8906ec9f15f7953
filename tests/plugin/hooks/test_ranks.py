import os
import signal
import subprocess

import pytest
from commands import USER_DIR, Result, train_flags
from jobs import QUICK, Job, assert_same_weights, two_ranks, updates

SHELL = USER_DIR.parent / "shell"
# An epoch has 7 batches, and validation 3: in each, the second rank runs out first.
RUN = ["--objectives", "cls", "-s", "en", "-t", "zh", "--max-update", 6, "--lr", 1e-2]
RUN += ["--lr-scheduler", "fixed", "--valid-rouge", "--batch-size-valid", 8]
TIMINGS = ("wps", "ups", "wall", "gb_free")


def assert_same_figures(one, other):
    for tag in ("train_inner", "train", "valid"):
        assert len(one.logged(tag)) == len(other.logged(tag)) > 0
        for ours, theirs in zip(one.logged(tag), other.logged(tag), strict=True):
            # Validation's "a batch" is one from each rank.
            skipped = (*TIMINGS, "wpb", "bsz") if tag == "valid" else TIMINGS
            figures = {key: value for key, value in ours.items() if not key.endswith(skipped)}
            assert figures == pytest.approx({key: theirs[key] for key in figures}, rel=2e-3)


@pytest.mark.slow
def test_two_ranks_under_torchrun_equal_update_freq_2(tmp_path, data_bin, pretrained):
    """Through the scripts. The one process gets the flags that they would add."""
    flags = [*RUN, "--finetune-from-model", pretrained, "--lr-scheduler", "tri_stage"]
    flags += ["--warmup-steps", 1, "--decay-steps", 9, "--init-lr-scale", 1]
    two = tmp_path / "two"
    command = [SHELL / "torchrun.sh", SHELL / "pretrain.sh", data_bin, two]
    command += [*train_flags(data_bin, two)[1:], *QUICK, *flags, "--tensorboard-logdir", ""]
    ran = subprocess.run(
        list(map(str, command)), env={**os.environ, "NPROC": "2"}, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    alone = Job(data_bin, tmp_path / "one", *flags, "--update-freq", 2).succeed()

    assert_same_weights(tmp_path / "one", two, 1e-5)
    assert_same_figures(alone, Result(0, ran.stdout, ran.stderr))
    assert alone.logged("valid")[0]["valid_rouge1"] > 0


def test_ranks_that_accumulate_count_every_token_and_resume_after_sigterm(tmp_path, data_bin):
    """Only the second rank is signalled. Its last update of an epoch is a batch and a blank."""
    flags = ["--objectives", "mt", "--disable-validation", "--save-interval", 1000]
    ranks = two_ranks(data_bin, tmp_path / "two", *flags, "--update-freq", 2, "--max-update", 999)
    ranks[0].wait_for_updates(2)
    ranks[1].send(signal.SIGTERM)
    first, second = (rank.result() for rank in ranks)
    assert (first.status, second.status) == (143, 143), first.err + second.err

    flags += ["--max-update", updates(tmp_path / "two") + 2]
    ranks = two_ranks(data_bin, tmp_path / "two", *flags, "--update-freq", 2)
    resumed, _ = (rank.succeed() for rank in ranks)
    alone = Job(data_bin, tmp_path / "one", *flags, "--update-freq", 4).succeed()

    assert_same_weights(tmp_path / "one", tmp_path / "two", 1e-4)
    sizes = [[line["bsz"] for line in run.logged("train_inner")] for run in (first, alone)]
    assert sum(sizes[0][:2]) == sum(sizes[1][:2]) == 50  # an epoch
    assert len(resumed.logged("train_inner")) == 2


@pytest.mark.slow
def test_ranks_that_fairseq_starts_save_when_only_their_parent_gets_sigterm(tmp_path, data_bin):
    """Not a `Job`: a rank sets its log up by importing the script that its parent runs."""
    flags = [*train_flags(data_bin, tmp_path), *QUICK, "--user-dir", USER_DIR]
    flags += ["--distributed-world-size", 2, "--max-update", 999, "--heartbeat-timeout", 600]
    flags += ["--disable-validation", "--save-interval", 999]
    with (
        (tmp_path / "errors").open("w+") as errors,
        subprocess.Popen(
            ["fairseq-train", *map(str, flags)], stdout=subprocess.PIPE, stderr=errors, text=True
        ) as job,
    ):
        first = next(line for line in job.stdout if "| train_inner |" in line)
        job.terminate()
        printed = first + job.stdout.read()
    result = Result(job.returncode, printed, (tmp_path / "errors").read_text())

    assert result.status == 143 and "Traceback" not in result.err, result.err
    assert result.logged("train_inner")[0]["bsz"] > 8  # of both ranks
    assert updates(tmp_path) == len(result.logged("train_inner"))
