"""The scripts for test sets that people wrote, on made-up clones and with two updates a run."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from scripts import ROOT, made_up, run

from fairseq_mixlingual import score
from fairseq_mixlingual.cli import build_parser
from fairseq_mixlingual.training.published import with_recipe

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("forked_commands")]

BRIEFLY = ["--batch-size", 4]
SPLITS = {"train": 60, "valid": 3, "test": 3}


@pytest.fixture
def sentence(corpus):
    """In words that the tiny models know."""
    text = (corpus / "synthetic.en-zh.train.source").read_text()[:9000]
    rng, words = random.Random(0), sorted(set(re.findall(r"\b[a-z]{3,}\b", text)))
    return lambda length, lang="en": (
        " ".join(rng.sample(words, length)) if lang == "en" else made_up(lang, length, rng)
    )


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = (each if isinstance(each, str) else json.dumps(each) for each in lines)
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def scores_of(script, *args, out, **settings):
    """Those of its run. After two updates, the model may well be unusable."""
    done = run(
        ROOT / "shell" / script, *args, *BRIEFLY, RUN=out, UPDATES=2, check=False, **settings
    )
    assert done.returncode in (0, 3) and "The model is" in done.stdout, done.stderr
    outputs = (out / "train/outputs/model.txt").read_text().splitlines()
    return json.loads((out / "train/scores.json").read_text())["systems"], outputs, done.stdout


def test_xscitldr(tmp_path, public, sentence):
    data, out = tmp_path / "clone/data", tmp_path / "run"
    for split, count in SPLITS.items():
        rows = ({"source": sentence(9), "target": [sentence(5, "de")]} for _ in range(count))
        write(data / f"postedit/de/{split.replace('valid', 'val')}.jsonl", rows)
    systems, outputs, printed = scores_of("xscitldr.sh", data.parent, out=out, MODEL=public("t5"))
    assert len(outputs) == 3 and "constant" in systems and "\nROUGE-1 " in printed


def test_dialogsumx(tmp_path, public, sentence):
    fields, out = {"en_dialogue": 9, "en_summary": 3, "fr_summary": 5}, tmp_path / "run"
    for split, count in SPLITS.items():
        rows = ({name: sentence(n, name[:2]) for name, n in fields.items()} for _ in range(count))
        write(tmp_path / f"clone/data/dialogsumx.{split.replace('valid', 'dev')}.jsonl", rows)
    write(
        tmp_path / "more.jsonl",
        ({"dialogue": sentence(9), "summary": sentence(3)} for _ in range(9)),
    )
    for lang in ("en", "fr"):
        write(tmp_path / f"news.{lang}", (sentence(6, lang) for _ in range(20)))
    settings = {"MODEL": public("t5"), "TARGET": "fr", "SUMMARIES": tmp_path / "more.jsonl"}
    settings |= {"PARALLEL_TEXT": tmp_path / "news", "PRETRAIN_MINUTES": 1}
    systems, outputs, _ = scores_of("dialogsumx.sh", tmp_path / "clone", out=out, **settings)
    expected = score(outputs, (out / "text/test.target").read_text().splitlines(), "fr", xlsum=True)
    assert systems["model"]["xlsum_rouge1"] == expected["xlsum_rouge1"]
    assert (out / "train/pretrained.pt").exists()


def test_the_ablation_runs_five_systems_on_the_valid_split(tmp_path):
    """Each takes a whole run of `train`, so here a program only notes how it was called."""
    write(tmp_path / "text/corpora.yaml", [""])
    write(tmp_path / "text/valid.target", ["a reference"])
    for name in ("results", "untagged"):
        write(tmp_path / f"ablation/{name}.md", ["a table"])
    for name in ("all", "without-ms", "without-mt", "without-mlm-dae", "none"):
        write(tmp_path / f"ablation/{name}/outputs/model.txt", ["#Person1#告诉#Person12#好"])
    write(tmp_path / "bin/mixlingual", ["#!/bin/sh", f'echo "$@" >>{tmp_path}/calls'])
    (tmp_path / "bin/mixlingual").chmod(0o755)
    run(ROOT / "shell/ablation.sh", tmp_path, PATH=f"{tmp_path}/bin:{os.environ['PATH']}")

    calls = [
        line.removesuffix(" --").split() for line in (tmp_path / "calls").read_text().splitlines()
    ]
    *systems, table, untagged = map(build_parser().parse_args, calls)
    assert {tuple(each.test) for each in systems} == {(f"{tmp_path}/text/valid.source", table.ref)}
    recipe = with_recipe({}, "ablation")
    whole = set(recipe["pretrain_objectives"].split(","))
    left_out = [whole - set(each.pretrain_objectives.split(",")) for each in systems[1:4]]
    assert [sorted(name.partition("=")[0] for name in each) for each in left_out] == [
        ["ms"],
        ["mt"],
        ["dae", "mlm"],
    ]
    assert systems[4].minutes == recipe["minutes"] + recipe["pretrain_minutes"]
    assert len(table.hyp) == 5 and table.xlsum
    assert {Path(path).read_text() for path in untagged.hyp} == {"告诉好\n"}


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
    systems, outputs, _ = scores_of("news.sh", *inputs, out=out, MODEL=public("mt5"))
    assert len(outputs) == 3 and "nearest" not in systems
    assert "train_cls_loss" not in (out / "train/train.log").read_text()
