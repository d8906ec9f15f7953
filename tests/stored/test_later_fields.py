"""A field that a later release adds to a stored record must not stop this one from opening it."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.databin.integrity import verify
from fairseq_mixlingual.training.run_folder import RunFolder

STORED = Path(__file__).parent
LATER = {"from a later release": ["a", "b"]}
TEXTS = ["Sales grew in Lima."]


def add_to(record, *keys):
    for key in keys:
        record = record[key]
    record.update(LATER)


def add_to_file(path, *keys):
    record = json.loads(path.read_text())
    add_to(record, *keys)
    record.pop("own_crc32", None)  # a later release would write its own
    path.write_text(json.dumps(record))


def summaries(model):
    return Summarizer.load(model).summarize(TEXTS, raw=True)


@pytest.fixture
def copy(tmp_path):
    shutil.unpack_archive(STORED / "runs1.tar.xz", tmp_path)
    for name in ("format1", "format2"):
        shutil.copytree(STORED / name, tmp_path / name)
    return tmp_path


@pytest.mark.parametrize(
    "keys",
    [
        [],
        ["task_state"],
        ["task_state", "search"],
        ["task_state", "network"],
        ["task_state", "origin"],
        ["task_state", "vocabulary"],
        ["task_state", "vocabulary", "segmenters", 0],
    ],
    ids=str,
)
def test_a_checkpoint(tmp_path, keys):
    state = torch.load(STORED / "format2/pretrained.pt", weights_only=True)
    add_to(state, *keys)
    torch.save(state, tmp_path / "later.pt")
    assert summaries(tmp_path / "later.pt") == summaries(STORED / "format2/pretrained.pt")


def test_a_data_bin(copy):
    folder = copy / "format2/data-bin"
    add_to_file(folder / "vocabulary.json")
    add_to_file(folder / "summaries/en-de/news/corpus.json")
    data = DataBin.open(folder)
    verify(data.corpora[0], "train", data.vocabulary)
    assert data.vocabulary.hash == DataBin.open(STORED / "format2/data-bin").vocabulary.hash


@pytest.mark.parametrize(
    ("folder", "record", "keys"),
    [
        ("format1/export", "mixlingual.json", []),
        ("format1/export", "mixlingual.json", ["task_state"]),
        ("transformers", "mixlingual_routes.json", []),
        ("transformers", "mixlingual_routes.json", ["conventions"]),
    ],
)
def test_an_export(copy, folder, record, keys):
    before = summaries(copy / folder)
    add_to_file(copy / folder / record, *keys)
    assert summaries(copy / folder) == before


def test_a_run(copy):
    run = RunFolder(copy / "finished")
    recipe, scores = run.record().recipe, run.scores()
    for keys in ([], ["recipe"]):
        add_to_file(run / "run.json", *keys)
    add_to_file(run / "scores.json")
    assert run.record().recipe == recipe and run.scores()["systems"] == scores["systems"]
