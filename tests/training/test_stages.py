"""`train` with further text: pre-training, and the choice between one step and two."""

import json
import os
import signal
import subprocess
import time
from dataclasses import replace

import pytest
import torch
from commands import mixlingual

import fairseq_mixlingual
from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.preparation.keys import keys_of
from fairseq_mixlingual.preparation.leakage import among
from fairseq_mixlingual.preparation.manifest import Entry, Manifest
from fairseq_mixlingual.preparation.source import Source
from fairseq_mixlingual.training.corpora import rows_of
from fairseq_mixlingual.training.further_text import with_paired_summaries
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.training.trained_articles import trained_articles
from fairseq_mixlingual.vocabulary.framing import Route


def sides(corpus, name):
    return [corpus / f"synthetic.{name}.{side}" for side in ("source", "target")]


def manifest_of(corpus, folder, splits):
    """The built-in corpus, with only these splits of its English to Chinese pairs."""
    listed = Manifest.load(corpus / "corpora.yaml")
    corpora = []
    for entry in listed.entries:
        is_pairs = entry.kind == "summaries" and len(set(entry.langs)) == 2
        if entry.kind != "monolingual" and not (is_pairs and entry.langs[0] == "zh"):
            kept = [
                split for split in entry.sources if split in (splits if is_pairs else ["train"])
            ]
            files = {split: list(map(str, entry.sources[split].files[0])) for split in kept}
            corpora.append({"kind": entry.kind, "langs": entry.langs, **files})
    path = folder / "corpora.yaml"
    path.write_text(json.dumps({"languages": ["en", "zh"], "corpora": corpora}))
    return path


@pytest.mark.slow
def test_pretraining_survives_a_kill_and_is_kept_for_both_directions(corpus, pretrained, tmp_path):
    run, manifest = tmp_path / "run", manifest_of(corpus, tmp_path, ["train", "valid", "test"])
    command = ["train", manifest, run, "--from", pretrained, "--quiet"]
    command += ["--pretrain-minutes", 0.1, "--minutes", 0.05]
    last = run / "pretraining/checkpoint_last.pt"
    with subprocess.Popen(["mixlingual", *map(str, command)], start_new_session=True) as first:
        while not last.exists() and first.poll() is None:
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGKILL)
    other = mixlingual(*command, "--pretrain-minutes", 9, check=False)
    assert "other --pretrain-minutes" in other.error

    mixlingual(*command, check=False)
    before, after = ((run / name).read_text() for name in ("pretraining.log", "train.log"))
    assert f"Loaded checkpoint {last}" in before and "cls_loss" not in before
    assert f"Loaded checkpoint {run / 'pretrained.pt'}" in after and "cls_loss" in after
    assert sorted(path.name for path in run.rglob("*.pt")) == ["model.pt", "pretrained.pt"]
    kept = Checkpoint(run / "pretrained.pt")
    assert {Route("mt", "en", "zh"), Route("mt", "zh", "en")} <= set(kept.task.routes)
    assert "last_optimizer_state" not in kept.state
    assert bytes(tmp_path) not in (run / "pretrained.pt").read_bytes()
    assert "pretraining" in (run / "report.html").read_text()


@pytest.mark.slow
def test_without_pairs_it_takes_two_steps_and_remembers_them(corpus, pretrained, tmp_path):
    """The model has never seen the tag of the one step, so that has to lose."""
    run, manifest = tmp_path / "run", manifest_of(corpus, tmp_path, ["valid", "test"])
    flags = ["--from", pretrained, "--pretrain-minutes", 0, "--", "--max-update", 5, "--lr", 1e-4]
    done = mixlingual("train", manifest, run, "-s", "en", "-t", "zh", *flags, check=False)
    assert "in one step" in done.err and "and then translating" in done.err
    scores = json.loads((run / "scores.json").read_text())
    assert scores["method"].startswith("by ") and "nearest" not in scores["systems"]

    articles = sides(corpus, "en-zh.test")[0].read_text().splitlines()
    found = Summarizer.load(run / "model.pt").details(articles)
    assert [each.text for each in found] == (run / "outputs/model.txt").read_text().splitlines()
    assert all(each.pivot for each in found if each.text)


def test_a_removed_leak_is_not_listed_as_a_trained_article(corpus, pretrained, tmp_path):
    """A later run from this model would leave those pairs out of the same test set."""
    run, manifest = tmp_path / "run", manifest_of(corpus, tmp_path, ["train", "valid", "test"])
    tested = sides(corpus, "en-zh.test")[0].read_text().splitlines()
    other = "The harbour bridge will be rebuilt in May."
    rows = ({"text": article, "title": "Some news"} for article in [*tested[:2], other])
    (table := tmp_path / "more.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    further = ["--summaries", "en", table, "--fields", "text,title", "--pretrain-minutes", 0]
    flags = ["--from", pretrained, *further, "--", "--max-update", 1, "--lr", 1e-5]
    done = mixlingual("train", manifest, run, "-s", "en", "-t", "zh", *flags, check=False)
    assert "leaks of valid or test text removed: 2" in done.err
    listed = trained_articles(Checkpoint(run / "model.pt"))
    keys = keys_of([[article] for article in [*tested[:2], other]])[:, 0]
    assert among(keys, listed).tolist() == [False, False, True]


def test_a_model_remembers_that_its_summaries_had_no_english_word_and_keeps_its_pieces(
    pretrained, tmp_path
):
    rows = [
        f"Shop {n} of {n * 7} opened {n * 13} days ago.\t第{n}家店开业了。\n" for n in range(60)
    ]
    (table := tmp_path / "pairs.tsv").write_text("text\tsummary\n" + "".join(rows))
    flags = ["--fields", "text,summary", "-s", "en", "-t", "zh", "--from", pretrained]
    mixlingual("train", table, tmp_path / "run", *flags, "--", "--max-update", 1, check=False)

    before, after = (Checkpoint(path).task for path in (pretrained, tmp_path / "run/model.pt"))
    assert after.translates_every_word and not before.translates_every_word
    assert set(before.shortlists["zh"]) <= set(after.shortlists["zh"])


@pytest.mark.parametrize(("gigabytes", "expected"), [(0, "16"), (80, "128")])
def test_without_pairs_a_gpu_gets_large_batches(
    corpus, pretrained, tmp_path, monkeypatch, gigabytes, expected
):
    monkeypatch.setattr(Machine, "here", lambda cpu: Machine(gigabytes << 30, False, 1e12))
    manifest = manifest_of(corpus, tmp_path, ["valid", "test"])
    options = {"source_lang": "en", "target_lang": "zh", "start": pretrained, "dry_run": True}
    command = fairseq_mixlingual.train(manifest, tmp_path / "run", **options)["command"]
    assert command[command.index("--batch-size") + 1] == expected


@pytest.mark.parametrize(("pivot", "is_english"), [("en", True), ("zh", False)])
def test_a_model_summarizes_in_the_language_that_it_remembers(
    corpus, pretrained, tmp_path, pivot, is_english
):
    model = Checkpoint(pretrained)
    routes = [Route("cls", "en", "zh"), Route("ms", pivot, pivot), Route("mt", "en", "zh")]
    model.task = replace(model.task, routes=routes, pivot=pivot)
    torch.save(model.without_training_state(), tmp_path / "model.pt")
    summarizer = Summarizer.load(tmp_path / "model.pt")
    article = sides(corpus, "en-zh.test")[0].read_text().splitlines()[:1]
    (found,), (direct,) = summarizer.details(article), summarizer.details(article, objective="cls")
    assert found.target_lang == "zh" and found.pivot.isascii() == is_english
    assert direct.pivot is None


def test_an_articles_two_summaries_become_a_translation(tmp_path):
    def entry(langs, rows):
        path = tmp_path / f"{langs[1]}.jsonl"
        path.write_text("".join(json.dumps({"a": a, "b": b}) + "\n" for a, b in rows))
        return Entry("summaries", langs, "own", 1, {"train": Source(((path,),), ("a", "b"))})

    across = entry(("en", "de"), [(f"Article {n}", f"Kurz {n}") for n in range(70)])
    within = entry(("en", "en"), [(f"Article\n{n}", f"Brief {n}") for n in range(99, 9, -1)])
    manifest = with_paired_summaries(Manifest(tmp_path, ["en", "de"], None, None, [across, within]))
    paired = manifest.entries[-1]
    assert (paired.kind, paired.langs) == ("parallel", ("en", "de"))
    assert set(rows_of(paired.sources["train"])) == {
        (f"Brief {n}", f"Kurz {n}") for n in range(10, 70)
    }


def test_the_limit_on_its_summaries_does_not_cut_its_translations(corpus, pretrained, tmp_path):
    model = Checkpoint(pretrained)
    routes = [Route("cls", "en", "zh"), Route("ms", "zh", "zh"), Route("mt", "en", "zh")]
    article = sides(corpus, "en-zh.test")[0].read_text().splitlines()[:1]
    pivots = []
    for max_len in (200, 3):
        model.task = replace(model.task, routes=routes, pivot="zh", search={"max_len": max_len})
        torch.save(model.without_training_state(), tmp_path / f"{max_len}.pt")
        pivots.append(Summarizer.load(tmp_path / f"{max_len}.pt").details(article)[0].pivot)
    assert pivots[0] == pivots[1] and len(model.task.vocabulary.encode(pivots[0], "zh")) > 3
