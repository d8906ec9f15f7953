"""The whole pipelines, with two updates a run. The scripts that they call have tests elsewhere."""

import json
import random
import re
import shlex
import shutil
import string
import sys

import pytest
import yaml
from commands import Result, mixlingual
from projects import Project
from scripts import ROOT, made_up, run

from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.models.transformers_library import import_transformers

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("forked_commands")]

SHELL = ROOT / "shell"
BRIEFLY = ["--max-update", 2, "--batch-size", 8, "--num-workers", 0, "--tensorboard-logdir="]
TINY = [*BRIEFLY, "--arch", "mixlingual_tiny"]
TEST_PAPERS = 4


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def assert_prints_scores_of(printed, *systems):
    """Each system is (references, outputs, language). Their tables are printed in that order."""
    tables = (
        mixlingual("score", "--ref", references, "--hyp", outputs, "--lang", lang).out
        for references, outputs, lang in systems
    )
    assert re.search(".*".join(map(re.escape, tables)), printed, re.DOTALL)
    assert printed.count("ROUGE-1 ") == len(systems)


def assert_both_directions_are_finetuned(folder):
    for direction in ("en-zh", "zh-en"):
        log = (folder / direction / "train.log").read_text()
        assert f"Loaded checkpoint {folder}/pretrained/checkpoint_last.pt" in log
        assert '"train_cls_loss"' in log
        assert "'source_lang': '{}', 'target_lang': '{}'".format(*direction.split("-")) in log


def test_quickstart(corpus, forked_commands, tmp_path):
    """From a copy of shell/ that installs nothing, since tests must not change the environment."""
    shell = shutil.copytree(SHELL, tmp_path / "checkout/shell")
    (shell / "install.sh").write_text("#!/bin/sh\n")
    out = tmp_path / "my run"
    text = shutil.copytree(corpus, out / "text")
    printed = run(shell / "quickstart.sh", *BRIEFLY, RUN=out, VENV=forked_commands.parent).stdout

    assert_both_directions_are_finetuned(out)
    assert_prints_scores_of(
        printed,
        (text / "synthetic.en-zh.test.target", out / "en-zh/test.txt", "zh"),
        (text / "synthetic.zh-en.test.target", out / "zh-en/test.txt", "en"),
    )
    assert f"reference  {lines_of(text / 'synthetic.en-zh.test.target')[0]}\n" in printed
    *_, command, checkpoint = shlex.split(printed.splitlines()[-1])
    assert mixlingual(command, checkpoint, "--raw", stdin="Sales grew.").out.count("\n") == 1


def objectives_pretrained(data_bin, out):
    log = run(SHELL / "pretrain.sh", data_bin, out, *TINY, "--batch-size", 64).stdout
    (valid,) = Result(0, log, "").logged("valid")
    return {
        name for name in ("mlm", "dae", "ms", "cmlm", "mt", "cls") if f"valid_{name}_loss" in valid
    }


def test_pretraining_follows_the_corpora_that_exist(data_bin, tmp_path):
    assert objectives_pretrained(data_bin, tmp_path / "all") == {"mlm", "dae", "ms", "cmlm", "mt"}
    project = Project(tmp_path)
    project.prepare(project.pairs("news", "summaries", train=project.news(300)))
    assert objectives_pretrained(project.data_bin, tmp_path / "pairs") == {"cls"}


def write_papers(folder, count):
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_lowercase, k=4)) for _ in range(60)]
    characters = [chr(0x4E00 + number) for number in range(60)]
    folder.mkdir(parents=True)
    for number in range(count):
        en = [" ".join(rng.choices(words, k=5)).capitalize() for _ in range(3)]
        zh = ["".join(rng.choices(characters, k=8)) for _ in range(3)]
        paper = {"title": en[0], "en_tdlr": f"{en[0]}. {en[1]}.", "abstract": f"{en[2]}."}
        paper |= {"translated_title": zh[0], "tldr": f"{zh[0]}。{zh[1]}。"}
        paper |= {"translated_abstract": f"{zh[2]}。"}
        (folder / f"2301.{number}.json").write_text(json.dumps(paper))


def run_arxiv(out):
    """The script keeps a text folder that is there. Its own would hold out 1,500 papers."""
    write_papers(out / "papers", 100)
    sizes = ["--test", TEST_PAPERS, "--valid", 4, "--finetune", 30]
    run(sys.executable, ROOT / "preprocess/arxiv.py", out / "papers", out / "text", *sizes)
    manifest = out / "text/corpora.yaml"
    manifest.write_text(yaml.safe_dump(yaml.safe_load(manifest.read_text()) | {"vocab_size": 600}))
    (out / "printed.txt").write_text(run(SHELL / "arxiv.sh", out / "papers", *TINY, RUN=out).stdout)


@pytest.fixture(scope="module")
def arxiv(once, forked_commands):
    return once("arxiv run", run_arxiv)


@pytest.fixture
def arxiv_copy(arxiv, tmp_path):
    for name in ("text", "data-bin"):
        shutil.copytree(arxiv / name, tmp_path / "arxiv run" / name)
    return tmp_path / "arxiv run"


def test_arxiv(arxiv):
    assert_both_directions_are_finetuned(arxiv)
    assert_prints_scores_of(
        (arxiv / "printed.txt").read_text(),
        *(
            (
                arxiv / f"text/papers.{direction}.test.target",
                arxiv / direction / name,
                direction[3:],
            )
            for direction in ("en-zh", "zh-en")
            for name in ("test.txt", "constant.txt")
        ),
    )
    (constant,) = set(lines_of(arxiv / "zh-en/constant.txt"))
    assert constant in lines_of(arxiv / "text/papers.zh-en.train.target")


def test_arxiv_base(arxiv_copy):
    printed = run(SHELL / "arxiv_base.sh", arxiv_copy, *TINY).stdout
    text, out = arxiv_copy / "text", arxiv_copy / "base"
    assert_both_directions_are_finetuned(out)
    assert_prints_scores_of(
        printed,
        (text / "papers.en-zh.test.target", out / "en-zh/test.txt", "zh"),
        (text / "papers.zh-en.test.target", out / "zh-en/test.txt", "en"),
    )


def write_bert(folder):
    transformers = import_transformers()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *string.ascii_lowercase]
    tokens += [f"##{letter}" for letter in string.ascii_lowercase]
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_attention_heads": 4}
    config = transformers.BertConfig(vocab_size=len(tokens), num_hidden_layers=2, **sizes)
    transformers.BertForPreTraining(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(tokens))
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}')


def test_unilm_arxiv_and_unilm_finetune(arxiv_copy, monkeypatch):
    """A folder with the name of the script's BERT stands where it looks first."""
    out = arxiv_copy / "unilm"
    write_bert(out / "google-bert/bert-base-uncased")
    monkeypatch.chdir(out)
    command = [SHELL / "unilm_arxiv.sh", arxiv_copy, *BRIEFLY, "--arch", "unilm_tiny"]
    printed = run(*command, SCRATCH_UPDATES=2).stdout

    test = arxiv_copy / "text/papers.en-en.test"
    systems = ("bert", "scratch", "lead", "constant")
    assert_prints_scores_of(
        printed, *((f"{test}.target", out / f"{name}.txt", "en") for name in systems)
    )
    assert "'bert': 'google-bert/bert-base-uncased'" in (out / "bert/train.log").read_text()
    assert (out / "bert/checkpoint_last.pt").stat().st_size < 50e6  # so not the real one


@pytest.fixture(scope="module")
def packages(corpus, tmp_path_factory):
    """Debian's descriptions, in letters that the tiny T5 knows."""
    rng, path = random.Random(0), tmp_path_factory.mktemp("debian") / "packages.jsonl"
    text = (corpus / "synthetic.en-zh.train.source").read_text()[:9000]
    words = sorted(set(re.findall(r"\b[a-z]{3,}\b", text)))
    with open(path, "w") as file:
        for _ in range(100):
            package = {
                key: " ".join(rng.sample(words, n)) for key, n in [("long", 9), ("synopsis", 3)]
            }
            record = {f"{key}_en": text for key, text in package.items()}
            record |= {
                f"{key}_de": made_up("de", len(text.split()), rng) for key, text in package.items()
            }
            print(json.dumps(record), file=file)
    return path


def test_german(packages, public, tmp_path):
    mixture = "cls=8,ms=3,mt=2,cmlm,mlm,dae"
    settings = {"MODEL": public("t5"), "OBJECTIVES": mixture, "PAIRS": 20, "UPDATES": 3}
    done = run(SHELL / "german.sh", packages, RUN=tmp_path, check=False, **settings)
    assert done.returncode in (0, 3) and "one constant summary" in done.stdout, done.stderr
    log = (tmp_path / "train/train.log").read_text()
    assert re.search(r"cls en-de .* of 20 examples", log)
    assert "ms de-de" in log and "cmlm en-de" in log
    assert Checkpoint(tmp_path / "train/model.pt").task.search["consensus"]
    again = run(SHELL / "german.sh", packages, RUN=tmp_path, check=False)
    assert "name a new folder" in again.stderr


def test_add_german(arxiv, packages, tmp_path):
    printed = run(SHELL / "add_german.sh", arxiv, packages, *TINY, RUN=tmp_path).stdout
    assert f"zh-en: all {TEST_PAPERS} test summaries are unchanged" in printed
    assert printed.count("\nROUGE-1 ") == 5  # four systems, and a comparison
    assert (
        f"Loaded checkpoint {tmp_path}/grown/pretrained.pt"
        in (tmp_path / "finetuned/train.log").read_text()
    )
