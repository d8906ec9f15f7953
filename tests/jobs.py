"""fairseq-train in the background, to be signalled, killed, or run as one of several ranks."""

import os
import resource
import signal
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import commands
import torch

# Few batches and a short epoch, so that a run crosses epochs.
QUICK = ["--objectives", "mlm,mt", "--epoch-size", 50, "--batch-size", 8, "--log-interval", 1]
QUICK += ["--batch-size-valid", 64, "--cpu"]


class Job:
    """Has a process group of its own, as under a scheduler."""

    def __init__(self, data_bin, save_dir, *flags, environment=(), largest_file=None):
        argv = ["fairseq-train", *commands.train_flags(data_bin, save_dir), *QUICK, *flags]
        argv = [*map(str, argv), "--user-dir", str(commands.USER_DIR)]
        self._folder = tempfile.TemporaryDirectory()
        self.streams = [Path(self._folder.name, name) for name in ("in", "out", "err")]
        for path in self.streams:
            path.touch()
        args = argv, self.streams, {**os.environ, **dict(environment)}, largest_file
        self.process = commands._server.Process(target=_train, args=args)
        self.process.start()

    def wait_until(self, condition):
        deadline = time.monotonic() + 200
        while not condition():
            assert self.process.is_alive() and time.monotonic() < deadline, self.result(0)
            time.sleep(0.002)

    def wait_for_updates(self, count):
        self.wait_until(lambda: self.streams[1].read_bytes().count(b"| train_inner |") >= count)

    def send(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def result(self, timeout=200):
        self.process.join(timeout)
        if self.process.is_alive():
            self.send(signal.SIGKILL)
            self.process.join()
        texts = (path.read_text() for path in self.streams[1:])
        return commands.Result(self.process.exitcode, *texts)

    def succeed(self):
        result = self.result()
        assert result.status == 0, result.out[-2000:] + result.err
        return result


def _train(argv, streams, environment, largest_file):
    os.setsid()
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    commands._child("fairseq_cli.train:cli_main", argv, streams, os.getcwd(), environment)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def two_ranks(*args):
    """With the environment that torchrun sets, but without the seconds that it takes to start."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port()), "WORLD_SIZE": "2"}
    shared["GLOO_SOCKET_IFNAME"] = "lo"
    return [Job(*args, environment={**shared, "RANK": n, "LOCAL_RANK": n}) for n in "01"]


def load(save_dir, name="last"):
    return torch.load(Path(save_dir, f"checkpoint_{name}.pt"), weights_only=True)


def updates(save_dir):
    return load(save_dir)["optimizer_history"][-1]["num_updates"]


def assert_same_weights(one, other, tolerance=0, name="last"):
    weights = [load(folder, name)["model"] for folder in (one, other)]
    torch.testing.assert_close(*weights, rtol=0, atol=tolerance)
