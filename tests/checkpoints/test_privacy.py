"""A model that a user shares names none of their folders."""

import pytest
import torch
from commands import mixlingual, train

from fairseq_mixlingual.checkpoints.privacy import without_folders


@pytest.mark.parametrize(
    ("word", "shared"),
    [
        ("/home/ana/my run/data-bin", "data-bin"),
        ("--save-dir=/home/ana/run/", "--save-dir=run/"),
        ("/a/one:/b/c/two", "one:two"),
        ("~/acme/start.pt", "start.pt"),
        ("../acme/start.pt", "start.pt"),
        ("tcp://node7:1234", ""),
        ("google-t5/t5-small", "google-t5/t5-small"),
        ("mt=2,cls=8", "mt=2,cls=8"),
    ],
)
def test_a_path_keeps_only_its_last_name(word, shared):
    assert without_folders({"flags": [word, 3]}) == {"flags": [shared, 3]}


def files_naming(folder, *paths):
    files = [each for each in folder.rglob("*") if each.is_file()]
    return [each.name for each in files for path in paths if bytes(path) in each.read_bytes()]


@pytest.mark.parametrize("family", ["t5", "marian", "m2m100"])
def test_an_import_of_a_folder_and_its_export_are_clean(public, tmp_path, family):
    mixlingual("import", public(family), tmp_path / "model.pt")
    mixlingual("export", tmp_path / "model.pt", tmp_path / "out", "--format", "transformers")
    assert not files_naming(tmp_path, tmp_path, public(family).parent)


@pytest.mark.slow
def test_what_is_made_of_a_checkpoint_that_has_paths_is_clean(data_bin, tmp_path):
    train(data_bin, tmp_path / "run", "--objectives", "cls", "-s", "en", "-t", "zh")
    state = torch.load(old := tmp_path / "run/checkpoint_last.pt")
    state["task_state"]["command"] = ["fairseq-train", str(data_bin)]
    state["task_state"]["origin"] = {"name": str(tmp_path / "start")}
    torch.save(state, old)
    (shared := tmp_path / "shared").mkdir()
    mixlingual("export", old, shared / "ctranslate2")
    mixlingual("export", old, shared / "transformers", "--format", "transformers")
    mixlingual("average", old, old, "--output", shared / "mean.pt")
    assert files_naming(tmp_path / "run", tmp_path)
    assert not files_naming(shared, tmp_path, data_bin)
