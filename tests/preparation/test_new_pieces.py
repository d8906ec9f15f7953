"""`prepare` gives a public tokenizer what the training text needs, and training moves its rows."""

import pytest
import torch
from commands import generate, mixlingual, train
from projects import Project
from public_models import load

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint

ODD = ["Änderungen in Łódź", "20 m² {sold} ~ 🙂", "销售额（增长），好！"]
ROUTE = ["--arch", "mixlingual_pretrained", "--objectives", "cls", "-s", "en", "-t", "zh"]


@pytest.fixture(scope="module")
def prepared(public, corpus, once):
    def make(family, folder):
        folder.mkdir()
        project = Project(folder)
        sides = (corpus / f"synthetic.en-zh.train.{side}" for side in ("source", "target"))
        rows = list(zip(*(path.read_text().splitlines()[:60] for path in sides), strict=True))
        odd = [(f"{text} is news.", text) for text in ODD]
        held_out = [("Ärger", "销售额 Ж"), *rows[50:]]
        splits = {"train": odd + rows[:40], "valid": rows[40:50], "test": held_out}
        mixlingual("import", public(family), folder / "start.pt")
        project.prepare(project.pairs("news", "summaries", **splits), vocabulary="start.pt")

    return lambda family: Project(once(f"new-pieces-{family}", lambda out: make(family, out)))


@pytest.mark.parametrize("family", ["t5", "mbart50", "nllb"])
def test_training_text_loses_no_character_and_test_text_chooses_no_piece(prepared, family):
    project = prepared(family)
    assert [summary for _, summary in project.read("summaries/en-zh/news")[:3]] == ODD
    assert "Ж" not in project.vocabulary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "flags"),
    [
        ("t5", ["--freeze-embeddings"]),
        ("flan-t5", ["--lora-rank", 2]),
        ("mbart50", ["--lora-rank", 2, "--bf16"]),
    ],
)
def test_new_rows_are_trained_while_the_others_stay(prepared, tmp_path, family, flags):
    project = prepared(family)
    start = project.folder / "start.pt"
    flags = [*ROUTE, *flags, "--finetune-from-model", start, "--disable-validation"]
    flags += ["--batch-size", 64, "--lr", 0.1]

    def trained(name, *more):
        train(project.data_bin, tmp_path / name, *flags, *more)
        return Checkpoint(tmp_path / name / "checkpoint_last.pt").weights

    before, after = trained("still", "--lr", 0), trained("moved", "--max-update", 4)
    trained("resumed")
    resumed = trained("resumed", "--max-update", 4)
    known, row = len(Checkpoint(start).task.vocabulary), project.vocabulary.index("Ä")
    for name in [name for name in after if name.endswith(("shared.weight", "lm_head.weight"))]:
        assert after[name][:known].equal(before[name][:known])
        assert not after[name][row].equal(before[name][row])
        assert "--bf16" in flags or after[name].equal(resumed[name])


@pytest.mark.slow
def test_the_gradient_of_new_rows_is_the_one_that_they_would_get_unfrozen(prepared, tmp_path):
    project, rows = prepared("t5"), []
    flags = [*ROUTE, "--finetune-from-model", project.folder / "start.pt", "--max-update", 1]
    flags += ["--clip-norm", 0, "--disable-validation", "--batch-size", 64, "--lr", 0.1]
    for name, more in {"frozen": ["--freeze-embeddings"], "free": []}.items():
        train(project.data_bin, tmp_path / name, *flags, *more)
        weights = Checkpoint(tmp_path / name / "checkpoint_last.pt").weights
        rows.append(weights["network.shared.weight"][project.vocabulary.sizes[0] :])
    torch.testing.assert_close(*rows)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["t5", "mbart50"])
def test_an_export_splits_text_as_the_checkpoint_does(prepared, tmp_path, family):
    project = prepared(family)
    train(project.data_bin, tmp_path, *ROUTE, "--finetune-from-model", project.folder / "start.pt")
    trained = tmp_path / "checkpoint_last.pt"
    mixlingual("export", trained, tmp_path / "out", "--format", "transformers")
    tokenizer, _ = load(tmp_path / "out")
    for text in ODD:
        ids = tokenizer(text, add_special_tokens=False)["input_ids"]
        assert ids == project.vocabulary.encode(text, "zh").tolist()
        assert tokenizer.decode(ids, skip_special_tokens=True) == text
    ours, exported = (Summarizer.load(each) for each in (trained, tmp_path / "out"))
    assert ours.summarize(ODD, raw=True) == exported.summarize(ODD, raw=True)


def test_the_starting_model_reads_the_data_bin_and_writes_no_new_piece(prepared):
    project = prepared("t5")
    done = generate(project.data_bin, project.folder / "start.pt", *ROUTE[2:], "--max-len-b", 8)
    assert len(done.printed()) == 11
    assert not set("".join(done.printed())) & project.vocabulary.added_pieces.keys()
