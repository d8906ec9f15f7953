import json
import re
import sys

import pytest
from packaging.specifiers import SpecifierSet
from scripts import ROOT, run

SCRIPTS = sorted(ROOT.glob("shell/[a-z]*.sh"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_every_script_answers_help(script):
    assert f"shell/{script.name}" in run(script, "--help").stdout


def test_pip_admits_only_the_pythons_that_fairseq_installs_on():
    (admitted,) = re.findall(r'python_requires="(.*)"', (ROOT / "setup.py").read_text())
    pythons = SpecifierSet(admitted).filter(f"3.{minor}" for minor in range(8, 16))
    assert list(pythons) == ["3.10", "3.11", "3.12", "3.13"]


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
