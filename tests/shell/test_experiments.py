import hashlib
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from scripts import ROOT, run

SHELL = ROOT / "shell"
JOBS = """
import sys
from functools import partial
from pathlib import Path
from _jobs import exit_status, run, run_all
jobs = [partial(run, "bash", "-c", job, log=Path(f"{n}.log")) for n, job in enumerate(sys.argv[1:])]
sys.exit(exit_status(partial(run_all, jobs, 2)))
"""
WAIT = "for _ in {1..600}; do [[ -f %s ]] && exit; sleep 0.05; done; exit 1"


def start_jobs(folder, *jobs):
    """Two at a time, in a process group of their own, as under a terminal."""
    return subprocess.Popen(
        [sys.executable, "-c", JOBS, *jobs],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(SHELL)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def test_two_jobs_run_side_by_side_and_the_third_waits(tmp_path):
    first, second = f"touch a; {WAIT % 'b'}", f"sleep 0.2; [[ -f c ]] || touch b; {WAIT % 'a'}"
    jobs = start_jobs(tmp_path, first, second, "touch c")
    assert (jobs.communicate()[1], jobs.returncode) == ("", 0)
    assert (tmp_path / "c").exists()


@pytest.mark.parametrize("failing", ["exit 3", "kill -KILL $$"])
def test_failed_jobs_are_counted_and_the_others_still_run(tmp_path, failing):
    jobs = start_jobs(tmp_path, failing, failing, "touch done")
    assert sorted(jobs.communicate()[1].splitlines()) == [
        "error: 2 of the runs failed; mend the cause and run this again",
        "error: see 0.log",
        "error: see 1.log",
    ]
    assert jobs.returncode == 1 and (tmp_path / "done").exists()


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_stopped_jobs_get_to_save_and_no_more_start(tmp_path, send, number):
    job = "trap 'sleep 0.%d; echo saved; exit 143' TERM; touch %s; " + WAIT.replace("%s", "never")
    jobs = start_jobs(tmp_path, job % (1, "a"), job % (4, "b"), "touch c")
    while jobs.poll() is None and not ((tmp_path / "a").exists() and (tmp_path / "b").exists()):
        time.sleep(0.01)
    send(jobs.pid, number)
    assert (jobs.communicate()[1], jobs.returncode) == ("", 128 + number)
    assert [log.read_text() for log in tmp_path.glob("*.log")] == ["saved\n"] * 2


STOPPED_AT_ITS_START = """
import asyncio, sys, time
from pathlib import Path
from _jobs import run

async def main():
    job = asyncio.create_task(run("bash", "-c", sys.argv[1], log=Path("0.log")))
    while not Path("a").exists():
        await asyncio.sleep(0)
        time.sleep(0.3)  # as on a busy machine, the command is ahead of the event loop
    job.cancel()
    await asyncio.wait([job])

asyncio.run(main())
"""


def test_a_job_that_is_stopped_as_it_starts_gets_to_save(tmp_path):
    job = "trap 'echo saved; exit 143' TERM; touch a; " + WAIT % "never"
    run(sys.executable, "-c", STOPPED_AT_ITS_START, job, cwd=tmp_path, PYTHONPATH=str(SHELL))
    assert (tmp_path / "0.log").read_text() == "saved\n"


def test_the_log_keeps_everything_and_the_screen_only_progress_and_problems(tmp_path):
    valid = {"valid_loss": "3.5", "valid_best_rouge1": "9", "valid_rouge1": "8.5"}
    lines = [
        '12:00 | INFO | train | {"train_loss": "4"}',
        f"12:00 | INFO | valid | {json.dumps(valid | {'valid_num_updates': '20'})}",
        "12:00 | WARNING | task | 太长",
        "error: wrong",
    ]
    printed = b"\xff" * 100_000 + "".join(f"\n{line}" for line in lines).encode() + b"\n"
    (tmp_path / "printed").write_bytes(printed)
    shown = ["  num_updates 20  loss 3.5  rouge1 8.5", *lines[2:]]

    assert start_jobs(tmp_path, "cat printed").communicate()[1].splitlines() == shown
    script = 'source "$0"; logged 0.log cat printed'
    result = run("bash", "-c", script, SHELL / "_common.sh", cwd=tmp_path)
    assert result.stderr.splitlines() == shown
    assert (tmp_path / "0.log").read_bytes() == printed * 2


@pytest.mark.parametrize(
    ("budget", "digest"),
    [("cpu", "85083a5f1609"), ("paper", "0d12f3c25ec5"), ("toy", "764a30b0a476")],
)
def test_budgets_are_described_as_in_released_folders(budget, digest):
    """The digests are of the budget.txt files of version 0.1. Any other text stops those runs."""
    code = f"from _budgets import *; print(end=budget_named({budget!r}).description())"
    described = run(sys.executable, "-c", code, cwd=SHELL).stdout
    assert hashlib.sha256(described.encode()).hexdigest().startswith(digest)


@pytest.mark.parametrize("variable", ["BUDGET", "JOBS", "SIZES"])
def test_a_wrong_setting_is_named_before_anything_is_written(tmp_path, variable):
    command = [SHELL / "experiments.sh", tmp_path, tmp_path / "run"]
    result = run(*command, check=False, **{variable: "many"})
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and variable in line and "many" in line
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("forked_commands")
def test_the_experiments_run_at_toy_size_and_are_not_redone(data_bin, tmp_path):
    out = tmp_path / "toy run"
    command = [SHELL / "experiments.sh", data_bin, out]
    run(*command, BUDGET="toy", JOBS="2")

    rows = json.loads((out / "report/results.json").read_text())
    found = {(row["system"], row["direction"], row["pairs"]) for row in rows}
    every_size = ["pretrained", "muon", "scratch", "constant"]
    expected = {(name, "en-zh", 1998) for name in ("no-ms", "no-mt", "no-mlm-dae", "no-cmlm")}
    for direction, whole in (("en-zh", 1998), ("zh-en", 1970)):  # less near-copies of test pairs
        expected |= {(name, direction, pairs) for name in every_size for pairs in (10, whole)}
        expected |= {
            (name, direction, whole) for name in ("scratch-ms", "scratch-mt", "tetran", "tltran")
        }
    assert found == expected
    assert (
        "'objectives': 'ms=3,cmlm=1,mt=6'" in (out / "pretraining/no-mlm-dae/train.log").read_text()
    )
    assert "training /" not in run(*command, BUDGET="toy").stderr

    assert "budget.txt comes from another BUDGET" in run(*command, check=False).stderr
    (out / "en-zh/test.source").write_text("Another article.\n")
    refused = run(*command, check=False, BUDGET="toy")
    assert refused.returncode == 1 and "test.source comes from" in refused.stderr
