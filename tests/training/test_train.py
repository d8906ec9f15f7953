"""`mixlingual train`, from a table to a scored model."""

import csv
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import pytest
import torch
from commands import mixlingual

import fairseq_mixlingual
from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.plugin.optim.budget_schedule import BudgetConfig, BudgetSchedule
from fairseq_mixlingual.plugin.tasks.mixture import MixtureTask
from fairseq_mixlingual.training.arguments import Arguments
from fairseq_mixlingual.training.fairseq_process import Progress
from fairseq_mixlingual.training.lengths import blocked_ngram_size
from fairseq_mixlingual.training.machine import Machine
from fairseq_mixlingual.training.published import recipe_names, with_recipe
from fairseq_mixlingual.training.starting_model import candidates
from fairseq_mixlingual.vocabulary.framing import Route

COLUMNS = ["--fields", "text,title", "-s", "en", "-t", "zh"]
OPTIONS = {
    "fields": ["text", "title"],
    "source_lang": "en",
    "target_lang": "zh",
    "start": "scratch",
}


def write_table(path, rows):
    """As a spreadsheet saves it in much of Europe."""
    with open(path, "w", encoding="utf-8-sig", newline="") as file:
        numbered = ([f"00{number}", *row] for number, row in enumerate(rows))
        csv.writer(file, delimiter=";").writerows([["ID", "Text", "Title"], *numbered])
    return path


@pytest.fixture(scope="module")
def rows(corpus):
    sides = (corpus / f"synthetic.en-zh.train.{side}" for side in ("source", "target"))
    return list(zip(*(path.read_text().splitlines()[:400] for path in sides), strict=True))


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("table") / "pairs.csv", rows)


def flags_of(command):
    return dict(pairwise(command))


def objectives_of(command):
    return {each.partition("=")[0] for each in flags_of(command)["--objectives"].split(",")}


@pytest.mark.slow
def test_a_table_becomes_a_scored_model_that_summarizes_tables(table, rows, pretrained, tmp_path):
    run, start = tmp_path / "my run", ["--from", pretrained]
    command = ["train", table, run, *COLUMNS, *start, "--", "--max-update", 60, "--dropout", 0]
    done = mixlingual(*command)
    assert (
        "fairseq-train" in done.err and "valid ROUGE-1" in done.err and "| INFO |" not in done.err
    )
    systems = json.loads((run / "scores.json").read_text())["systems"]
    assert list(systems) == ["model", "untuned", "lead", "constant", "nearest"]
    assert systems["model"]["rouge1"]["f"] > systems["constant"]["rouge1"]["f"] + 10
    assert done.out.splitlines()[-1].startswith("The model is usable. It scores ROUGE-1")
    assert [path.name for path in run.rglob("*.pt")] == ["model.pt"]
    assert bytes(tmp_path) not in (run / "model.pt").read_bytes()
    assert (run / "data/test.jsonl").read_text() == (run / "test.jsonl").read_text()
    assert "untuned" in (run / "report.html").read_text()

    test = [
        tuple(json.loads(line).values()) for line in (run / "test.jsonl").read_text().splitlines()
    ]
    trained = mixlingual("decode", run / "data-bin", "summaries/en-zh", "train", "source").out
    assert len(test) >= 10 and not [article for article, _ in test if article in trained]
    out = tmp_path / "out.csv"
    files = ["--input", write_table(tmp_path / "new.csv", test), "--field", "text", "--output", out]
    assert mixlingual("summarize", run / "model.pt", *files, check=False).status in (0, 3)
    fields = ["--ref", out, "--ref-field", "title", "--hyp", out, "--hyp-field", "summary"]
    again = json.loads(mixlingual("score", *fields, "--lang", "zh", "--json").out)
    assert again == systems["model"] and out.read_text().splitlines()[1].startswith("000,")

    facts = json.loads(mixlingual("inspect", run / "model.pt", "--json").out)
    assert facts["routes"] == ["cls en-zh"] and facts["source_prefixes"] == {"cls en-zh": ""}
    assert shlex.split(facts["command"])[:2] == ["fairseq-train", "data-bin"]
    assert mixlingual(*command).out == done.out and "fairseq-train" not in mixlingual(*command).err
    assert "other --minutes" in mixlingual("train", "--minutes", 3, *command[1:], check=False).error

    moved = shutil.move(run / "model.pt", tmp_path)
    pairs = (run / "data/train.jsonl").read_text().splitlines()[:20]
    seen = write_table(tmp_path / "seen.csv", [json.loads(line).values() for line in pairs])
    further = ["train", table, tmp_path / "next", *COLUMNS, "--from", moved, "--test", seen]
    assert "was trained on all of these articles" in mixlingual(*further, check=False).error


@pytest.mark.slow
def test_ctrl_c_saves_and_a_useless_model_ends_with_its_verdict(table, rows, public, tmp_path):
    run, test = tmp_path / "run", write_table(tmp_path / "test.csv", rows[:15])
    command = ["train", table, run, *COLUMNS, "--from", public("t5"), "--test", test, "--"]
    command += ["--max-update", 60, "--lr", 0, "--validate-epoch-growth", 99, "--batch-size", 4]
    log = run / "train.log"
    as_in_a_terminal = {  # a test run in the background would pass on its deafness to Ctrl-C
        "start_new_session": True,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen(["mixlingual", *map(str, command)], **as_in_a_terminal) as first:
        while not (log.exists() and "train_inner" in log.read_text()) and first.poll() is None:
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGINT)
    assert first.returncode == 130 and (run / "checkpoints/checkpoint_last.pt").exists()

    done = mixlingual(*command, check=False)
    assert done.status == 3 and done.out.splitlines()[-1].startswith("The model is unusable. ")
    scores = json.loads((run / "scores.json").read_text())
    assert not scores["verdict"]["usable"] and scores["systems"]["model"]["lines"] == 15
    assert "the model is unusable</h1>" in (run / "report.html").read_text()
    assert rows[0][0] not in (run / "data/train.jsonl").read_text()


@pytest.mark.slow
def test_a_killed_run_goes_on_and_keeps_its_budget(table, corpus, public, tmp_path):
    further = [
        "--summaries",
        "en",
        *(corpus / f"synthetic.en-en.train.{s}" for s in ("source", "target")),
    ]
    command = [
        "train",
        table,
        tmp_path / "run",
        *COLUMNS,
        "--from",
        public("t5"),
        "--minutes",
        0.3,
        "--pretrain-minutes",
        0,
        *further,
    ]
    last = tmp_path / "run/checkpoints/checkpoint_last.pt"
    with subprocess.Popen(["mixlingual", *map(str, command)], start_new_session=True) as first:
        while not last.exists() and first.poll() is None:
            time.sleep(0.1)
        os.killpg(first.pid, signal.SIGKILL)
    before = torch.load(last)["extra_state"]["previous_training_time"]

    assert "the model" in mixlingual(*command, check=False).out
    log = (tmp_path / "run/train.log").read_text()
    assert f"Loaded checkpoint {last}" in log and '"ms_loss"' in log and "valid_ms_loss" not in log
    assert (
        before < 18 and float(re.search(r"cumulative_training_time: ([\d.e-]+) >", log)[1]) > 0.005
    )
    facts = json.loads(mixlingual("inspect", tmp_path / "run/model.pt", "--json").out)
    assert facts["source_prefixes"] == {"cls en-zh": "summarize English to Chinese: "}
    assert not (tmp_path / "run/pretrained.pt").exists()


@pytest.mark.slow
def test_python_trains_from_scratch_on_a_manifest(corpus, tmp_path):
    options = {"source_lang": "zho", "target_lang": "en", "start": "scratch", "progress": False}
    flags = ["--max-update", "3", "--arch", "mixlingual_tiny"]
    result = fairseq_mixlingual.train(
        corpus / "corpora.yaml", tmp_path, **options, fairseq_flags=flags
    )
    assert objectives_of(result["pretraining_command"]) == {"mlm", "dae", "ms", "cmlm", "mt"}
    assert objectives_of(result["command"]) == {"ms", "mt", "cls"}
    assert list(result["systems"]) == ["model", "lead", "constant", "nearest"]
    articles = (corpus / "synthetic.zh-en.test.source").read_text().splitlines()
    outputs = [each.text for each in Summarizer.load(tmp_path / "model.pt").details(articles)]
    assert outputs == (tmp_path / "outputs/model.txt").read_text().splitlines()


def test_a_dry_run_writes_nothing_and_further_text_brings_its_objectives(table, corpus, tmp_path):
    english, chinese = (corpus / f"synthetic.en-zh.train.{side}" for side in ("source", "target"))
    further = ["--parallel", english, chinese, "--monolingual", "zho_Hans", chinese]
    command = ["train", table, tmp_path / "run", *COLUMNS, "--from", "scratch", "--minutes", 6]
    flags = ["--dry-run", "--", "--max-pairs", 99, "--lr", 1]
    first, second = map(shlex.split, mixlingual(*command, *further, *flags).out.splitlines())
    assert first[0] == second[0] == "fairseq-train" and not list(tmp_path.iterdir())
    assert first[-2:] == second[-2:] == ["--lr", "1"]
    assert "--max-pairs" in second and "--max-pairs" not in first and "--source-lang" not in first
    assert objectives_of(first) == {"mlm", "dae", "cmlm", "mt"}
    assert objectives_of(second) == {"mt", "cls"}
    hours = [float(flags_of(each)["--stop-time-hours"]) for each in (first, second)]
    assert sum(hours) == pytest.approx(0.1) and hours[0] >= hours[1]

    timed = mixlingual(*command, *further, "--dry-run", "--pretrain-minutes", 30).out.splitlines()
    assert [flags_of(shlex.split(each))["--stop-time-hours"] for each in timed] == ["0.5", "0.1"]
    joined = mixlingual(*command, *further, "--dry-run", "--pretrain-minutes", 0).out
    assert objectives_of(shlex.split(joined)) == {"mlm", "dae", "mt", "cls"}


def test_a_recipe_gives_defaults_and_the_user_has_the_last_word(table, tmp_path):
    recipe = tmp_path / "mine.yaml"
    recipe.write_text(
        "source_lang: en\ntarget_lang: zh\nminutes: 3\nfairseq_flags: --lr 7 --seed 5"
    )
    options = {"fields": ["text", "title"], "start": "scratch", "dry_run": True, "recipe": recipe}
    found = fairseq_mixlingual.train(
        table, tmp_path / "run", **options, fairseq_flags=["--lr", "9"]
    )
    flags = flags_of(found["command"])
    assert [flags[name] for name in ("--stop-time-hours", "--seed", "--lr")] == ["0.05", "5", "9"]
    recipe.write_text("minuts: 3")
    with pytest.raises(InputError, match=r"mine.yaml is not a recipe .*minuts"):
        fairseq_mixlingual.train(table, tmp_path / "run", **options)


@pytest.mark.parametrize("name", recipe_names())
def test_each_published_recipe_holds_valid_arguments(name, tmp_path):
    assert Arguments(tmp_path, **with_recipe({}, name)).target_lang


def test_summaries_that_repeat_a_long_name_may_do_so(vocabulary):
    name = "#Person1#"
    size = len(vocabulary.encode(name, "en"))
    plain = [f"Sales grew by {number}." for number in range(20)]
    assert blocked_ngram_size(plain, "en", vocabulary) == 3
    assert blocked_ngram_size([f"{name} left and {name} came"] * 9, "en", vocabulary) == size + 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fields": ["text", "summary"]}, "no field 'summary', only 'ID', 'Text', 'Title'"),
        ({"fields": []}, "has the fields 'ID', 'Text', 'Title'.*`fields`"),
        ({"fields": "text,title"}, "where a list belongs"),
        ({"source_lang": "zh", "target_lang": "en"}, "'text' is in English, not Chinese.*swapped"),
        ({"source_lang": "de", "target_lang": "en"}, "'text' is in English, not German.*swapped"),
        ({"target_lang": None}, "with `target_lang`"),
        ({"minutes": 0}, "above 0"),
        ({"pretrain_minutes": -1}, "at least 0"),
        ({"pretrain_minutes": 5}, "needs further text"),
        ({"pretrain_objectives": "mt"}, "names mt, but no further text suits it"),
        ({"pretrain_objectives": "mt=x"}, "`pretrain_objectives` mt=x"),
        ({"recipe": "debain"}, "no recipe debain; .* debian"),
        ({"field": "text"}, "for articles that a `teacher` labels"),
        ({"decoder_layers": 0}, "at least 1"),
        ({"start": "missing.pt"}, "missing.pt is not a file"),
        ({"fairseq_flags": ["--save-dir", "x"]}, "leave out --save-dir"),
        ({"monolingual": [["fr", "x.txt"]]}, "en or zh, not fr"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(table, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        fairseq_mixlingual.train(table, tmp_path / "run", **OPTIONS | change)
    assert not list(tmp_path.iterdir())


def test_few_rows_a_foreign_folder_and_a_full_disk_are_refused(table, rows, tmp_path, monkeypatch):
    few = write_table(tmp_path / "few.csv", rows[:30] * 5)
    with pytest.raises(InputError, match="has 30 different articles"):
        fairseq_mixlingual.train(few, tmp_path / "run", **OPTIONS)
    with pytest.raises(InputError, match="something other than a run"):
        fairseq_mixlingual.train(table, tmp_path, **OPTIONS)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3_000_000))
    with pytest.raises(InputError, match="3 MB free"):
        fairseq_mixlingual.train(table, tmp_path / "run", **OPTIONS)
    assert not (tmp_path / "run/data-bin").exists()


def dry_run(table, tmp_path, **changes):
    options = OPTIONS | changes | {"dry_run": True}
    return flags_of(fairseq_mixlingual.train(table, tmp_path / "run", **options)["command"])


def test_a_short_time_gets_a_warning_and_costs_no_input_length(table, public, tmp_path, caplog):
    short = open_checkpoint(public("t5"))
    short.task = replace(short.task, max_source_positions=20)
    torch.save(short.without_training_state(), tmp_path / "short.pt")
    for start in (public("t5"), tmp_path / "short.pt"):
        assert (
            dry_run(table, tmp_path, start=start, minutes=1e-6)["--max-source-positions"] == "512"
        )
    assert re.search(r"unlikely to give a useful model.*Train with --minutes \d", caplog.text)


def test_a_large_t5_takes_smaller_relative_steps(table, corpus, public, tmp_path, monkeypatch):
    parallel = [[corpus / f"synthetic.en-zh.train.{side}" for side in ("source", "target")]]
    options = {"start": public("t5"), "parallel": parallel, "pretrain_minutes": 1}
    small = dry_run(table, tmp_path, **options)
    monkeypatch.setattr("fairseq_mixlingual.training.recipe.LARGE_PARAMETERS", 1)
    large = dry_run(table, tmp_path, **options)
    assert "--relative-steps" in small and "--relative-steps" in large
    assert (small["--lr"], large["--lr"]) == ("0.007", "0.002")


def test_after_a_longer_pretraining_the_pairs_take_smaller_steps(table, corpus, public, tmp_path):
    parallel = [[corpus / f"synthetic.en-zh.train.{side}" for side in ("source", "target")]]
    options = {"start": public("t5"), "parallel": parallel, "pretrain_minutes": 60, "minutes": 10}
    assert dry_run(table, tmp_path, **options)["--lr"] == "0.002"


def test_with_time_to_spare_it_validates_early_and_stops_before_it_overfits(
    table, public, tmp_path
):
    flags = dry_run(table, tmp_path, start=public("t5"), minutes=600)
    assert flags["--batch-size"] == "32"
    assert (
        flags["--max-update"]
        == dry_run(table, tmp_path, start=public("t5"), minutes=6000)["--max-update"]
    )
    task = SimpleNamespace(_interval=None, cfg=SimpleNamespace(validate_interval_minutes=99))
    task.cfg.validate_epoch_growth = float(flags["--validate-epoch-growth"])
    due = [n for n in range(1, 31) if MixtureTask.is_time_to_validate(task, n, n, True)]
    assert due == [1, 2, 3, 5, 8, 12, 18, 27]


def test_batches_that_fairseq_skips_for_their_memory_are_heard_of(capsys):
    progress = Progress(60, shown=False)
    for _ in range(3):
        progress.take({"kind": "out of memory"})
    assert capsys.readouterr().err.count("--max-tokens") == 1 and progress.skipped == 3


def test_the_rate_follows_the_clock_or_the_updates_whichever_is_further():
    from fairseq_mixlingual.plugin.optim.radam import FairseqRAdam, RAdamConfig

    optimizer = FairseqRAdam(RAdamConfig(lr=[1.0]), [torch.zeros(1, requires_grad=True)])
    schedule = BudgetSchedule(BudgetConfig(lr=[2.0], max_update=1000, stop_time_hours=1), optimizer)
    for minutes, updates, rate in [
        (1.5, 1, 1),
        (20, 9, 2),
        (45, 9, 1),
        (1, 875, 0.5),
        (61, 9, 0.04),
    ]:
        schedule.seconds = lambda minutes=minutes: 60 * minutes
        assert schedule.step_update(updates) == pytest.approx(rate)


def test_the_default_model_covers_the_languages_and_fits_the_machine():
    def first(source, target, gigabytes):
        return next(candidates(Route("cls", source, target), Machine(gigabytes << 30, False, 1)))[0]

    assert first("eng_Latn", "de", 0) == "google-t5/t5-small"
    assert first("en", "zh", 0) == first("en", "zh", 8) == "Helsinki-NLP/opus-mt-en-zh"
    assert first("en", "de", 8) == "google-t5/t5-small" and "t5-base" in first("en", "de", 24)
    assert first("tl", "en", 0) == "Helsinki-NLP/opus-mt-tl-en"
    names = [name for name, _ in candidates(Route("cls", "en", "pt"), Machine(0, False, 1))]
    assert names[1] == "Helsinki-NLP/opus-mt-tc-big-en-pt"
    assert "mbart-large-50" in first("ja", "zh", 40) and first("yo", "yo", 0) == "google/mt5-small"
