"""Run folders, an export for transformers and a journal, of format 1. Never regenerate them.

The model is a tiny OPUS model whose targets were split as if they were sources.
"""

import json
import shutil
from pathlib import Path

import pytest
from commands import mixlingual

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint

TRAIN = """--fields text,summary -s en -t zh --from marian --minutes 30 -- --max-update 150
    --batch-size 8 --lr 1e-2 --max-source-positions 64 --validate-interval 99 --save-interval 99"""
TRANSLATOR = "env LC_ALL=C.UTF-8 sed y/abcdefghijklmnopqrstuvwxyz/абцдефгхийклмнопярстувшжыз/"


@pytest.fixture(autouse=True)
def _unpacked(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("runs1.tar.xz"), tmp_path)
    monkeypatch.chdir(tmp_path)


def lines(name):
    return Path(name).read_text().splitlines()


def distance(one, other):
    squares = (
        (weight - other.weights[name]).square().sum() for name, weight in one.weights.items()
    )
    return sum(squares).sqrt().item()


@pytest.mark.parametrize("model", ["finished/model.pt", "transformers"])
def test_a_stored_model_gives_its_old_summaries(model):
    written = Summarizer.load(model).summarize(lines("articles.txt"), raw=True)
    assert written == lines("summaries.txt")


def test_a_finished_run_is_judged_and_reported_without_training():
    model = Path("finished/model.pt").read_bytes()
    done = mixlingual("train", "pairs.csv", "finished", *TRAIN.split(), check=False)
    assert done.status == 3 and " 12.8 (" in done.out and "unusable" in done.out
    assert Path("finished/model.pt").read_bytes() == model
    mixlingual("report", "finished", "--output", "again.html")
    assert "12.8" in Path("again.html").read_text()


@pytest.mark.slow
def test_a_stopped_run_goes_on_to_the_model_of_one_that_was_not_stopped():
    """Only on the processor that made the files are the two equal to the last digit.

    On another, rounding grows to a seventh of the way that was left. Without the optimizer's state,
    the run ends two thirds of that way off.
    """
    stop = Checkpoint(Path("stopped/checkpoints/checkpoint_last.pt"))
    finished = Checkpoint(Path("finished/model.pt"))
    way_left = distance(stop, finished)
    assert 0 < stop.updates < 150
    mixlingual("train", "pairs.csv", "stopped", *TRAIN.split(), check=False)
    assert "Loaded checkpoint stopped/checkpoints" in Path("stopped/train.log").read_text()
    assert json.loads(Path("stopped/scores.json").read_text())["systems"]["model"]["lines"] == 10
    resumed = Checkpoint(Path("stopped/model.pt"))
    assert resumed.updates == 150 and distance(resumed, finished) < way_left / 3
    assert resumed.task.search == finished.task.search
    assert all(Summarizer.load("stopped/model.pt").summarize(lines("articles.txt"), raw=True))


def test_a_journal_is_not_translated_again():
    journal = Path("translated/.translations")
    journal.write_text(journal.read_text().replace("прицес росе", "цены росли"))
    flags = ["--fields", "text,summary", "--lang", "en", "--into", "ru", "--no-filter"]
    mixlingual("translate-corpus", "english.csv", "translated", *flags, "--translator", TRANSLATOR)
    assert "цены росли" in lines("translated/pairs.jsonl")[1]
