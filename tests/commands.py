"""Runs the real `mixlingual` and `fairseq-*` commands, each in a process of its own.

The processes are forked from one that has run `preloaded`, which saves seconds a call.
It has not imported the plugin, so `--user-dir` does its real work. Hugging Face's libraries read
their variables as they are imported, so a test that sets one gets a new process instead.
"""

import importlib
import json
import logging
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

USER_DIR = Path(__file__).parents[1] / "fairseq_mixlingual"

_server = multiprocessing.get_context("forkserver")
_server.set_forkserver_preload(["preloaded"])


def _hub_variables():
    return {name: value for name, value in os.environ.items() if name.startswith("HF_")}


_preloaded_with = _hub_variables()


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def error(self):
        """The message of a command that failed as it should: in one line, with no traceback."""
        assert self.status != 0, self.out[-2000:]
        assert "Traceback" not in self.err, self.err
        (line,) = (line for line in self.err.splitlines() if line.startswith("error: "))
        assert self.err.endswith(line + "\n"), self.err
        return line

    def logged(self, tag):
        """The JSON records that fairseq logged under a tag, such as "train" or "valid"."""
        found = re.findall(rf"\| {tag} \| (\{{.*)", self.out)
        return [{key: float(value) for key, value in json.loads(each).items()} for each in found]

    def printed(self, letter="D"):
        """The texts of fairseq-generate's or -interactive's lines of one kind, in order of id."""
        found = re.findall(rf"^{letter}-(\d+)\t(?:.*\t)?(.*)$", self.out, re.MULTILINE)
        return [text for _, text in sorted(found, key=lambda each: int(each[0]))]


def mixlingual(*args, stdin="", check=True):
    return _run("fairseq_mixlingual.cli:main", ["mixlingual", *args], stdin, check)


def fairseq(command, *args, stdin="", check=True, user_dir=USER_DIR):
    """`fairseq("train", ...)` is `fairseq-train ... --user-dir DIR`."""
    plugin = ["--user-dir", user_dir] if user_dir else []
    argv = [f"fairseq-{command}", *args, *plugin]
    return _run(f"fairseq_cli.{command}:cli_main", argv, stdin, check)


def train(data_bin, save_dir, *args, task="mixlingual", check=True):
    """fairseq-train on the task's tiny model. `args` add to these flags, or replace them."""
    return fairseq("train", *train_flags(data_bin, save_dir, task), *args, check=check)


def train_flags(data_bin, save_dir, task="mixlingual"):
    flags = f"""--task {task} --arch {task}_tiny --criterion {task}_loss --dropout 0
        --optimizer radam --adam-betas 0.9,0.98 --lr 5e-3 --clip-norm 1 --batch-size 32
        --required-batch-size-multiple 1
        --max-update 2 --num-workers 0 --no-epoch-checkpoints --log-format json"""
    return [data_bin, "--save-dir", save_dir, *flags.split()]


def generate(data_bin, checkpoint, *args, task="mixlingual", check=True):
    return fairseq("generate", data_bin, "--task", task, "--path", checkpoint, *args, check=check)


def _run(entry_point, argv, stdin, check):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "err")]
        streams[0].write_bytes(stdin if isinstance(stdin, bytes) else stdin.encode())
        argv = [str(arg) for arg in argv]
        status = (_forked if _hub_variables() == _preloaded_with else _spawned)(
            entry_point, argv, streams
        )
        result = Result(status, *(path.read_bytes().decode() for path in streams[1:]))
    assert not check or result.status == 0, f"{argv}\n{result.out[-2000:]}\n{result.err}"
    return result


def _forked(entry_point, argv, streams):
    process = _server.Process(
        target=_child, args=(entry_point, argv, streams, os.getcwd(), dict(os.environ))
    )
    process.start()
    process.join()
    return process.exitcode


def _spawned(entry_point, argv, streams):
    command = [Path(sys.executable).with_name(argv[0]), *argv[1:]]
    with streams[0].open() as given, streams[1].open("w") as out, streams[2].open("w") as err:
        return subprocess.call(command, stdin=given, stdout=out, stderr=err)


def _child(entry_point, argv, streams, cwd, environment):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    multiprocessing.set_start_method(None, force=True)
    sys.stdin.close()
    for descriptor, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115
    sys.argv = argv
    logging.root.handlers.clear()  # any from the imports would write to the old streams
    module, function = entry_point.split(":")
    sys.exit(getattr(importlib.import_module(module), function)())
