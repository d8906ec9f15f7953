"""The scripts for test sets that people wrote, on made-up clones and with two updates a run."""

import json
import random
import re

import pytest
from scripts import ROOT, run

from fairseq_mixlingual import score

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("forked_commands")]

BRIEFLY = ["--tensorboard-logdir=", "--batch-size", 4]
SPLITS = {"train": 60, "valid": 3, "test": 3}


@pytest.fixture
def sentence(corpus):
    """In words that the tiny models know."""
    text = (corpus / "synthetic.en-zh.train.source").read_text()[:9000]
    rng, words = random.Random(0), sorted(set(re.findall(r"\b[a-z]{3,}\b", text)))
    return lambda length: " ".join(rng.sample(words, length))


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = (each if isinstance(each, str) else json.dumps(each) for each in lines)
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def assert_has_table(printed, system, out, lang, rows, metric="rouge1"):
    table = (system / "results.md").read_text()
    assert table in printed and table.count("\n| ") == 1 + rows
    texts = (
        each.read_text().splitlines() for each in (system / "test.txt", out / "text/test.target")
    )
    first = score(*texts, lang, xlsum=metric != "rouge1")[metric]["f"]
    assert f" | {first:.1f} (" in table.splitlines()[4]


def test_xscitldr(tmp_path, public, sentence):
    data, out = tmp_path / "clone/data", tmp_path / "run"
    for split, count in SPLITS.items():
        rows = ({"source": sentence(9), "target": [sentence(3)]} for _ in range(count))
        write(data / f"postedit/de/{split.replace('valid', 'val')}.jsonl", rows)
    for side in ("source", "target"):
        write(data / f"abst_mt/de/train.{side}", (sentence(6) for _ in range(60)))
    settings = {"RUN": out, "MODEL": public("t5"), "UPDATES": 2}
    printed = run(ROOT / "shell/xscitldr.sh", data.parent, *BRIEFLY, **settings).stdout
    assert_has_table(printed, out / "cls.2", out, "de", rows=7)


def test_dialogsumx(tmp_path, public, sentence):
    fields, out = {"en_dialogue": 9, "en_summary": 3, "fr_summary": 3}, tmp_path / "run"
    for split, count in SPLITS.items():
        rows = ({name: sentence(n) for name, n in fields.items()} for _ in range(count))
        write(tmp_path / f"clone/data/dialogsumx.{split.replace('valid', 'dev')}.jsonl", rows)
    settings = {"RUN": out, "MODEL": public("t5"), "UPDATES": 2, "OBJECTIVES": "cls=3,ms=2,mt=1"}
    printed = run(ROOT / "shell/dialogsumx.sh", tmp_path / "clone", *BRIEFLY, **settings).stdout
    assert_has_table(printed, out / "cls=3,ms=2,mt=1.2", out, "fr", rows=8, metric="xlsum_rouge1")

    run(ROOT / "shell/ablation.sh", out, *BRIEFLY, UPDATES=2, ADDED="dae")
    assert "train_dae_loss" in (out / "ablation.2/cls=2,dae=1/train.log").read_text()
    alone, added = (out / "ablation.2/results.md").read_text().splitlines()[4:6]
    assert alone.startswith("| cls |") and added.startswith("| cls=2,dae=1 |")


def test_news(tmp_path, public, corpus, sentence):
    articles = (corpus / "synthetic.zh-en.train.source").read_text()
    chinese = iter(re.sub(r"[ -~]", "", articles).splitlines())  # the tiny model has no "#"
    gigaword, out = tmp_path / "clone/test-data/gigaword-data", tmp_path / "run"
    for split in ("valid", "test"):
        write(gigaword / f"{split}.src.ch", (next(chinese) for _ in range(3)))
        write(gigaword / f"{split}.src.en", (sentence(12) for _ in range(3)))
        write(gigaword / f"{split}.tgt.en", (sentence(4) for _ in range(3)))
    for number in range(30):
        lead = sentence(12)
        header = [f"-- {lead[:30]}", "-- ", "-- Mon Jan 8, 2007", "-- a", "", " "]
        write(tmp_path / f"reuters/20070108/{number}", [*header, f" OSLO (Reuters) - {lead}."])
    write(tmp_path / "pairs.jsonl", ({"en": sentence(9), "zh": next(chinese)} for _ in range(60)))

    inputs = [tmp_path / name for name in ("clone", "reuters", "pairs.jsonl")]
    settings = {"RUN": out, "MODEL": public("mt5"), "UPDATES": 2, "TEACHER_UPDATES": 2}
    settings |= {"FROZEN": 1, "LABELS": "lead"}  # so small a teacher may write nothing
    printed = run(ROOT / "shell/news.sh", *inputs, *BRIEFLY, **settings).stdout
    assert_has_table(printed, out / "ms,mt.2.frozen1/lead-labels/cls,ms,mt.2", out, "en", rows=6)
