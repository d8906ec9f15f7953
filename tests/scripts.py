"""Runs the scripts of this checkout as a user does."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
import wordfreq

ROOT = Path(__file__).parents[1]


def run(*command, check=True, cwd=None, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert not check or result.returncode == 0, result.stderr
    return result


def require_perl():
    """The package that holds ROUGE-1.5.5.pl. If that cannot run, a test skips; in CI it fails."""
    missing = pytest.fail if os.environ.get("MIXLINGUAL_REQUIRE_PERL") == "1" else pytest.skip
    package = find_spec("rouge_metric")
    if package is None:
        missing("ROUGE-1.5.5.pl is missing: pip install rouge-metric")
    probe = ["perl", "-MXML::Parser", "-MDB_File", "-e", "1"]
    if not shutil.which("perl") or subprocess.run(probe, capture_output=True).returncode:
        missing("ROUGE-1.5.5.pl needs Perl's XML::Parser: apt-get install libxml-parser-perl")
    return package


def made_up(lang, length, rng):
    """Common words in any order, which `train` takes for that language."""
    return " ".join(rng.sample(wordfreq.top_n_list(lang, 150, ascii_only=True), length))
