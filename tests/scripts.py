"""Runs the scripts of this checkout as a user does."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*command, check=True, cwd=None, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert not check or result.returncode == 0, result.stderr
    return result
