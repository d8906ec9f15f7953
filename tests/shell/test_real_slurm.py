"""Run as `shell/local_slurm.sh pytest tests/shell/test_real_slurm.py`; it uses no other SLURM.

MIXLINGUAL_EVERY_FAMILY adds two ranks, and a public model.
"""

import os
import shlex
import signal
import time
from pathlib import Path

import pytest
from commands import USER_DIR
from jobs import assert_same_weights, updates
from scripts import ROOT, run
from stored_models import MIXLINGUAL, PUBLIC, UNILM, every_family

pytestmark = pytest.mark.skipif(
    os.environ.get("MIXLINGUAL_LOCAL_SLURM", "") != os.environ.get("SLURM_CONF"),
    reason="needs shell/local_slurm.sh",
)
UPDATES = 90
RUN = ["--dropout", 0.1, "--max-update", UPDATES, "--epoch-size", 100, "--num-workers", 1]
RUN += ["--disable-validation", "--save-interval", 1000]  # so only the signals save


class Job:
    def __init__(self, folder, *arguments, **environment):
        self.log = folder / "job.log"
        flags = ["--parsable", "--output", self.log, "--chdir", folder]
        self.id = run("sbatch", *flags, *arguments, **environment).stdout.strip()

    def __getitem__(self, name):
        fields = run("scontrol", "--oneliner", "show", "job", self.id).stdout.split()
        return dict(field.partition("=")[::2] for field in fields)[name]

    @property
    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def wait_until(self, condition, pause=0.5):
        deadline, polls = time.monotonic() + 400, 0
        while not condition():
            polls += 1
            assert polls % 20 or self["JobState"] not in ("FAILED", "TIMEOUT"), self.output[-3000:]
            assert time.monotonic() < deadline, self.output[-3000:]
            time.sleep(pause)

    def finish(self):
        self.wait_until(lambda: self["JobState"] == "COMPLETED")


def freeze_after_an_update(job, folder):
    """So the run is still going when SLURM acts, however late. Returns its first rank."""
    before = job.output.count("| train_inner |")
    job.wait_until(lambda: job.output.count("| train_inner |") > before, pause=0.02)
    os.kill(rank := int((folder / "pid0").read_text()), signal.SIGSTOP)
    return rank


def has_sigterm_pending(process):
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("ShdPnd:")[2].split()[0], 16) >> (signal.SIGTERM - 1) & 1


def submit(folder, family, ranks):
    train = ["bash", "-c", 'echo $BASHPID >"pid$RANK"; exec fairseq-train "$@"', "train"]
    train += [*family.flags(folder / "run", *RUN), "--user-dir", USER_DIR]
    return Job(folder, "--time", 60, ROOT / "shell/slurm.sh", *train, NPROC=ranks)


def assert_it_goes_on_to_the_same_weights(job, folder, family, ranks):
    job.wait_until(lambda: job["Restarts"] == "1")
    assert 0 < updates(folder / "run") < UPDATES
    family.train(folder / "undisturbed", *RUN, "--distributed-world-size", ranks)
    job.finish()
    assert job.output.count("| train_inner |") == UPDATES  # none was lost or made twice
    assert_same_weights(folder / "run", folder / "undisturbed")


@pytest.mark.parametrize(
    "family",
    [
        pytest.param(MIXLINGUAL, id="mixlingual"),
        pytest.param(PUBLIC, id="public", marks=every_family),
    ],
)
def test_a_job_that_a_sharded_generation_preempts_is_requeued(tmp_path, family):
    job = submit(tmp_path, family, ranks=1)
    freeze_after_an_update(job, tmp_path)  # SLURM wakes a job that it preempts

    shards = [ROOT / "shell/generate_sharded.sh", 2, MIXLINGUAL.data_bin, MIXLINGUAL.checkpoint]
    shards += ["en", "zh", tmp_path / "summaries", "--gen-subset", "valid", "--beam", 1]
    shards += ["--max-len-b", 3, "--batch-size", 4, "--num-workers", 0]
    (tmp_path / "urgent").mkdir()
    command = shlex.join(map(str, shards))
    urgent = Job(tmp_path / "urgent", "--partition", "urgent", "--wrap", command)

    assert_it_goes_on_to_the_same_weights(job, tmp_path, family, ranks=1)
    urgent.finish()
    assert (tmp_path / "summaries").read_text().splitlines() == MIXLINGUAL.generate().printed()


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=every_family)])
def test_a_job_near_its_time_limit_requeues_itself(tmp_path, ranks):
    job = submit(tmp_path, UNILM, ranks)
    rank = freeze_after_an_update(job, tmp_path)
    run("scontrol", "update", f"job={job.id}", "TimeLimit=4")  # SLURM looks every 30 seconds
    job.wait_until(lambda: has_sigterm_pending(rank))
    run("scontrol", "update", f"job={job.id}", "TimeLimit=60")
    os.kill(rank, signal.SIGCONT)
    assert_it_goes_on_to_the_same_weights(job, tmp_path, UNILM, ranks)
