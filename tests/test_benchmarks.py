"""Each benchmark runs at toy size. What it measures there means nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from scripts import require_perl

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "benchmarks"
TOY_FLAGS = {
    "decode": "--arch mixlingual_tiny --sources 2 --length 8 --steps 3 --beam 2 --repeats 1 --json",
    "faults": "{stories} {folder} --summarizer {bart} --translator {t5} --articles 2",
    "models": "{stories} --models {bart} --articles 2",
    "optimizer": "--arch mixlingual_tiny --symbols 100 --steps 2 --json",
    "prepare": "--lines 3000 --vocab-size 4000 --json",
    "pretrained": "--models {t5} --fine-tune {t5} --articles 1 --words 9 --batch-sizes 1 "
    "--repeats 1 --threads 1 --json",
    "quality": "{finetuned} {test}.source {test}.target --lines 3 --json",
    "rouge": "--ref {test}.source --hyp {test}.source --repeats 1 --json",
    "train": "--arch mixlingual_tiny --max-tokens 1024 --batches 1 --json",
    "unilm_cache": "--layers 1",
}


def test_none_is_left_out():
    assert sorted(TOY_FLAGS) == sorted(path.stem for path in FOLDER.glob("[!_]*.py"))


@pytest.mark.parametrize("name", TOY_FLAGS)
def test_it_prints_its_figures(name, public, finetuned, corpus, tmp_path):
    if name == "rouge":
        require_perl()
    story = {"src": "Sales grew in Lima. " * 3, "original_summary": "Sales grew."}
    (tmp_path / "stories.json").write_text(json.dumps({"cnndm": [story] * 2}))
    for side in ("src.eng", "ref.deu", "ref.fra", "ref.zho-CN"):
        (tmp_path / f"newstest2019-{side}.txt").write_text("Sales grew in Lima.\n")
    places = {
        "t5": public("t5"),
        "bart": public("bart"),
        "finetuned": finetuned,
        "folder": tmp_path,
    }
    places |= {"stories": tmp_path / "stories.json", "test": corpus / "synthetic.en-zh.test"}
    flags = [word.format(**places) for word in TOY_FLAGS[name].split()]
    done = subprocess.run(
        [sys.executable, FOLDER / f"{name}.py", *flags], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert any(map(str.isdigit, done.stdout))
    assert "--json" not in flags or json.loads(done.stdout)
