"""Whether a late thread aborts a rank is a matter of luck, so this asks whether one can be left."""

import os
import subprocess
import sys

import pytest
from commands import USER_DIR, train_flags
from jobs import QUICK, free_port

# The report is registered before the plugin is loaded, so it is the last thing that a rank does.
TRAIN_AND_REPORT = """
import atexit, weakref
from torch import distributed

def new_group(original=distributed.new_group):
    groups.append(weakref.ref(group := original()))
    return group

groups, distributed.new_group = [], new_group
atexit.register(lambda: print("groups freed:", [group() is None for group in groups]))

from fairseq_cli.train import cli_main
cli_main()
"""


@pytest.mark.slow
def test_a_rank_frees_its_group_before_python_shuts_down(tmp_path, data_bin):
    """The thread of --heartbeat-timeout keeps the model alive to the end."""
    flags = [*train_flags(data_bin, tmp_path), *QUICK, "--user-dir", USER_DIR]
    flags += ["--heartbeat-timeout", 600, "--disable-validation"]
    launcher = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port()), "WORLD_SIZE": "2"}
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", TRAIN_AND_REPORT, *map(str, flags)],
            env=os.environ | launcher | {"GLOO_SOCKET_IFNAME": "lo", "RANK": n, "LOCAL_RANK": n},
            stdout=subprocess.PIPE,
            text=True,
        )
        for n in "01"
    ]
    endings = [rank.communicate(timeout=200)[0].splitlines()[-1] for rank in ranks]

    assert [rank.returncode for rank in ranks] == [0, 0]
    assert endings == ["groups freed: [True]"] * 2
