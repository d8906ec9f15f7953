import subprocess
import sys

import pytest
import torch
from commands import USER_DIR, Result, fairseq, train, train_flags

from fairseq_mixlingual import InputError
from fairseq_mixlingual.plugin.hooks.one_line_errors import one_line_errors

# Counts the plugin's wrappers around every function of fairseq, its classes and its commands.
WRAPPED = """
import inspect, sys
import fairseq_cli.generate, fairseq_cli.interactive, fairseq_cli.preprocess, fairseq_cli.train
from argparse import Namespace
from fairseq import utils

hook = sys.excepthook
utils.import_user_module(Namespace(user_dir=sys.argv[1]))
assert sys.excepthook is hook

def depth(function):
    ours = function.__code__.co_filename.endswith("wrapping.py")
    inner = getattr(function, "__wrapped__", None)
    return ours + (depth(inner) if inspect.isfunction(inner) else 0)

owners = [module for name, module in sys.modules.items() if name.startswith("fairseq")]
owners += [each for module in owners for each in vars(module).values() if type(each) is type]
for owner in owners:
    for function in filter(inspect.isfunction, vars(owner).values()):
        print(function.__qualname__, depth(function))
"""


def python(*args):
    done = subprocess.run([sys.executable, *map(str, args)], capture_output=True, text=True)
    return Result(done.returncode, done.stdout, done.stderr)


def test_no_function_is_wrapped_twice_and_no_excepthook_is_set():
    result = python("-c", WRAPPED, USER_DIR)
    assert result.status == 0, result.err
    depths = {tuple(line.split()) for line in result.out.splitlines()}
    assert {("load_checkpoint", "1"), ("Trainer.load_checkpoint", "1")} <= depths
    assert {each for each in depths if int(each[1]) > 1} == set()


@pytest.mark.parametrize("command", ["generate", "interactive", "validate"])
def test_a_mistake_is_one_line_in_every_command(tmp_path, data_bin, command):
    flags = ["--task", "mixlingual", "--path", tmp_path / "typo.pt", "--batch-size", 1]
    assert "typo.pt is not a file" in fairseq(command, data_bin, *flags, check=False).error


def test_a_mistake_is_one_line_while_parsing_and_while_setting_up(tmp_path, data_bin):
    missing = tmp_path / "typo"
    assert "typo" in train(data_bin, tmp_path, "--restore-file", missing, check=False).error
    assert "typo" in train(missing, tmp_path, check=False).error


@pytest.mark.slow
def test_python_m_gets_the_same_repairs(tmp_path, data_bin):
    plugin = ["--user-dir", USER_DIR]
    flags = [data_bin, "--task", "mixlingual", "--path", "any.pt", "--shard-id", 1, *plugin]
    assert "--shard-id 1" in python("-m", "fairseq_cli.generate", *flags).error
    flags = train_flags(tmp_path / "typo", tmp_path)
    assert "typo" in python("-m", "fairseq_cli.train", *flags, *plugin).error


def rank(_, error):
    raise error


def test_a_mistake_in_a_rank_that_fairseq_started_is_one_line_and_a_bug_is_not(capsys):
    def start(error):
        with one_line_errors():
            torch.multiprocessing.start_processes(rank, (error,), start_method="fork")

    with pytest.raises(SystemExit, match="1"):
        start(InputError("a.txt: no such file"))
    assert capsys.readouterr().err == "error: a.txt: no such file\n"
    with pytest.raises(torch.multiprocessing.ProcessRaisedException, match="KeyError"):
        start(KeyError("bug"))


def test_another_task_gets_fairseq_as_it_is(tmp_path):
    """A missing --restore-file is passed over, and our optimizer and schedule still serve."""
    (tmp_path / "dict.x.txt").write_text("a 1\nb 1\n")
    (tmp_path / "dict.y.txt").write_text("a 1\nb 1\n")
    for lang in "xy":
        (tmp_path / f"train.x-y.{lang}").write_text("a b\n" * 16)
    flags = """--task translation -s x -t y --dataset-impl raw --arch lstm --encoder-embed-dim 8
        --decoder-embed-dim 8 --decoder-out-embed-dim 8 --optimizer muon --lr-scheduler budget
        --max-update 1 --batch-size 8 --num-workers 0 --valid-subset train --disable-validation
        --cpu --restore-file missing.pt --no-save"""
    run = fairseq("train", tmp_path, "--save-dir", tmp_path, *flags.split())
    assert "No existing checkpoint found missing.pt" in run.out and "done training" in run.out
