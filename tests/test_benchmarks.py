"""Each benchmark runs at toy size. What it measures there means nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from documents import column, pdf
from public_models import needs
from scripts import require_perl

from fairseq_mixlingual.evidence.tracing import SMALL_ENCODER

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parents[1] / "benchmarks"
TOY_FLAGS = {
    "condense": "{folder} --model {bart}",
    "decode": "--arch mixlingual_tiny --sources 2 --length 8 --steps 3 --beam 2 --repeats 1 --json",
    "documents": "{folder}",
    "evidence": "ntrex {folder}",
    "faults": "{stories} {folder} --summarizer {bart} --translator {t5} --articles 2",
    "inventions": "{folder}/newstest2019-src.eng.txt {folder}/newstest2019-ref.deu.txt "
    "--model {t5}",
    "models": "{stories} --models {bart} --articles 2",
    "optimizer": "--arch mixlingual_tiny --symbols 100 --steps 2 --json",
    "prepare": "--lines 3000 --vocab-size 4000 --json",
    "pretrained": "--models {t5} --fine-tune {t5} --articles 1 --words 9 --batch-sizes 1 "
    "--starts 1 --threads 1 --json",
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
    (tmp_path / "A/summary").mkdir(parents=True)
    (tmp_path / "A/summary/A.human.txt").write_text("Sales grew.")
    (tmp_path / "stories.data").write_text(json.dumps({"cnndm": [story] * 2}))
    for side in ("src.eng", "ref.deu", "ref.fra", "ref.zho-CN"):
        (tmp_path / f"newstest2019-{side}.txt").write_text("Sales grew in Lima.\n")
    (tmp_path / "A/Reference_XML").mkdir(parents=True)
    (tmp_path / "A/Reference_XML/A.xml").write_text('<S sid="1">Sales grew in Lima.</S>')
    (tmp_path / "A/A.pdf").write_bytes(pdf(column(50, 100, "Sales grew in Lima.")))
    (tmp_path / "NTREX-128").mkdir()
    (tmp_path / "DOCUMENT_IDS.tsv").write_text("a\na\n")
    for side in ("src.eng", "ref.deu", "ref.zho-CN"):
        lines = "It was 20 in Lima.\nIt was 31 in Oslo.\n"
        (tmp_path / f"NTREX-128/newstest2019-{side}.txt").write_text(lines)
    if name == "evidence":
        needs(SMALL_ENCODER)
    places = {
        "t5": public("t5"),
        "bart": public("bart"),
        "finetuned": finetuned,
        "folder": tmp_path,
    }
    places |= {"stories": tmp_path / "stories.data", "test": corpus / "synthetic.en-zh.test"}
    flags = [word.format(**places) for word in TOY_FLAGS[name].split()]
    done = subprocess.run(
        [sys.executable, FOLDER / f"{name}.py", *flags], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert any(map(str.isdigit, done.stdout))
    assert "--json" not in flags or json.loads(done.stdout)
