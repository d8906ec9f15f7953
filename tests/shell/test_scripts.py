import json
import os
import subprocess
import sys

import pytest
from commands import USER_DIR

ROOT = USER_DIR.parent
SCRIPTS = sorted(ROOT.glob("shell/[a-z]*.sh"))


def run(*command, check=True, **environment):
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert not check or result.returncode == 0, result.stderr
    return result


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_every_script_answers_help(script):
    assert f"shell/{script.name}" in run(script, "--help").stdout


def test_synthetic_test_articles_are_unseen(corpus):
    training = "".join(path.read_text() for path in corpus.iterdir() if ".test." not in path.name)
    for path in corpus.glob("*.test.*"):
        assert not [line for line in path.read_text().splitlines() if line in training]


def test_an_arxiv_paper_is_cleaned_and_belongs_to_one_part(tmp_path):
    for number in range(12):
        name = chr(ord("a") + number)
        paper = {
            "title": f"On {name}. (arXiv:2301.{number}v1 [cs.CL])",
            "abstract": f"arXiv:1v1 Announce Type: new  Abstract: We try {name} twice. It is cu",
            "translated_title": "In English" if number == 0 else f"关于{name}的研究",
            "translated_abstract": f"我们试了{name}。",
            "tldr": f"试了试{name}。",
            "en_tdlr": None if number == 1 else f"It tries {name}.",
        }
        (tmp_path / f"2301.{number}.json").write_text(json.dumps(paper))
    sizes = ["--test", "2", "--valid", "2", "--finetune", "3"]
    run(sys.executable, ROOT / "preprocess/arxiv.py", tmp_path, tmp_path / "out", *sizes)

    parts = [f"papers.zh-en.{split}.target" for split in ("test", "valid", "train")]
    parts = [
        (tmp_path / "out" / name).read_text().splitlines()
        for name in [*parts, "titles.en-zh.train.source"]
    ]
    assert list(map(len, parts)) == [2, 2, 3, 4]
    assert sorted(title for part in parts for title in part) == [f"On {x}" for x in "bcdefghijkl"]
    abstracts = (tmp_path / "out/abstracts.en.train").read_text()
    assert abstracts == "".join(f"We try {title[-1]} twice.\n\n" for title in parts[-1])


@pytest.mark.parametrize(
    ("job", "failures"), [("true", 0), ("false; true", 2), ("kill -KILL $BASHPID", 2)]
)
def test_failed_jobs_are_counted_after_bash_has_forgotten_them(job, failures):
    script = f"""set -e; source "$0/_common.sh"; source "$0/_jobs.sh"; job() {{ {job}; }}
        start true; finish; start job; start true; start job; wait; finish"""
    result = run("bash", "-c", script, ROOT / "shell", check=False, JOBS="2")
    assert result.returncode == bool(failures)
    assert (f"{failures} of the runs failed" in result.stderr) == bool(failures)


@pytest.mark.slow
def test_the_experiments_run_at_toy_size_and_are_not_redone(data_bin, tmp_path):
    out = tmp_path / "toy run"
    command = [ROOT / "shell/experiments.sh", data_bin, out]
    run(*command, BUDGET="toy", JOBS="2")

    rows = json.loads((out / "report/results.json").read_text())
    found = {(row["system"], row["direction"], row["pairs"]) for row in rows}
    every_size = ["pretrained", "muon", "scratch", "constant"]
    expected = {(name, "en-zh", 2000) for name in ("no-ms", "no-mt", "no-mlm-dae", "no-cmlm")}
    for direction in ("en-zh", "zh-en"):
        expected |= {(name, direction, pairs) for name in every_size for pairs in (10, 2000)}
        expected |= {
            (name, direction, 2000) for name in ("scratch-ms", "scratch-mt", "tetran", "tltran")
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
