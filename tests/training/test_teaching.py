"""`train --teacher`, and a student with fewer decoder layers."""

import json

import pytest
import torch
from commands import mixlingual

import fairseq_mixlingual
from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.importing.shallow_decoder import with_decoder_layers
from fairseq_mixlingual.pipeline import job
from fairseq_mixlingual.pipeline.pipeline import Pipeline
from fairseq_mixlingual.preparation.keys import keys_of
from fairseq_mixlingual.training import train as training
from fairseq_mixlingual.training.trained_articles import KEY, to_store

FRENCH = (
    "Le conseil municipal a voté lundi pour la reconstruction du vieux pont du port de la ville."
)


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def articles(corpus, tmp_path):
    texts = (corpus / "synthetic.en-zh.train.source").read_text().splitlines()[:120]
    path = tmp_path / "articles.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in [FRENCH, "", *texts]))
    return path


def test_written_pairs_stay_written_when_the_start_has_seen_some(
    articles, corpus, finetuned, tmp_path
):
    test = [corpus / f"synthetic.en-zh.test.{side}" for side in ("source", "target")]
    seen = keys_of([test[0].read_text().splitlines()[:1]])[:, 0]
    state = open_checkpoint(finetuned).without_training_state() | {KEY: to_store(seen)}
    torch.save(state, start := tmp_path / "start.pt")
    command = ["train", articles, tmp_path / "run", "--field", "text", "-s", "en", "-t", "zh"]
    command += ["--test", *test, "--teacher", finetuned, "--from", start]
    done = mixlingual(*command, "--", "--max-update", 1, check=False)
    assert "was trained on 1 of the test pairs" in done.err and "19 test rows" in done.out
    assert "its test set is machine-made" not in done.err


@pytest.mark.slow
def test_a_student_is_set_beside_its_teacher(articles, corpus, finetuned, tmp_path):
    run, test = (
        tmp_path / "run",
        [corpus / f"synthetic.en-zh.test.{s}" for s in ("source", "target")],
    )
    command = ["train", articles, run, "--field", "text", "-s", "en", "-t", "zh", "--test", *test]
    command += ["--teacher", finetuned, "--from", finetuned, "--decoder-layers", 1]
    done = mixlingual(*command, "--", "--max-update", 10, check=False)
    assert "its teacher" in done.out and "Texts a second" in done.out, done.err
    assert f"model-labelled, by {finetuned}" in done.out

    teacher, pairs = Summarizer.load(finetuned), records(run / "labelled/pairs.jsonl")
    expected = teacher.summarize([pair["source"] for pair in pairs])
    assert [pair["target"] for pair in pairs] == expected
    assert {pair["labelled_by"] for pair in pairs} == {str(finetuned)}
    first, *others = records(run / "labelled/rejected.jsonl")
    assert (first["row"], first["problems"][0]["kind"]) == (1, "source_language")
    assert len(pairs) + len(others) == 120

    scores = json.loads((run / "scores.json").read_text())
    assert list(scores["systems"])[:2] == list(scores["efforts"]) == ["model", "teacher"]
    assert "untuned" not in scores["systems"]
    assert (
        not scores["machine_made_test"]
        and open_checkpoint(run / "model.pt").shape.decoder_layers == 1
    )
    mixlingual("report", run, "--output", tmp_path / "table.md")
    assert "Faults" in (tmp_path / "table.md").read_text()
    assert "model-labelled" in (run / "report.html").read_text()


def test_no_article_is_labelled_twice_after_a_stop(articles, finetuned, tmp_path, monkeypatch):
    seen, original, stops = [], Pipeline.__call__, [True]

    def counting(self, texts):
        if seen and stops and stops.pop():
            raise KeyboardInterrupt
        seen.extend(texts)
        return original(self, texts)

    def labelled(*_):
        raise SystemExit

    monkeypatch.setattr(job, "WORK_A_GROUP", 1)
    monkeypatch.setattr(Pipeline, "__call__", counting)
    monkeypatch.setattr(training, "set_up", labelled)
    options = {"field": "text", "source_lang": "en", "target_lang": "zh", "start": "scratch"}
    for stop in (KeyboardInterrupt, SystemExit, SystemExit):
        with pytest.raises(stop):
            fairseq_mixlingual.train(articles, tmp_path / "run", teacher=finetuned, **options)
    assert len(seen) == 121
    with pytest.raises(InputError, match="labelled with other `teacher`"):
        fairseq_mixlingual.train(articles, tmp_path / "run", teacher="another.pt", **options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"field": "body"}, "no field 'body'"),
        ({"field": None}, "name the text's field with `field`"),
        ({"target_lang": "de"}, "German"),
        ({"start": "missing.pt"}, "missing.pt is not a file"),
        ({"dry_run": True}, "depends on the `teacher`"),
    ],
)
def test_a_mistake_costs_no_label(articles, finetuned, tmp_path, change, message):
    options = {"field": "text", "source_lang": "en", "target_lang": "zh", "start": "scratch"}
    with pytest.raises(InputError, match=message):
        fairseq_mixlingual.train(articles, tmp_path / "run", teacher=finetuned, **options | change)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("family", ["t5", "bart", "marian"])
def test_a_shallow_decoder_keeps_the_first_layer_and_the_whole_encoder(public, family):
    whole = open_checkpoint(public(family))
    deep, shallow = load_network(whole), load_network(with_decoder_layers(whole, 1))
    (encoder, decoder), (own_encoder, own_decoder) = deep.stacks(), shallow.stacks()
    assert len(decoder) > len(own_decoder) == 1
    torch.testing.assert_close(own_encoder.state_dict(), encoder.state_dict())
    torch.testing.assert_close(own_decoder[0].state_dict(), decoder[0].state_dict())
    with pytest.raises(InputError, match="cannot be 9"):
        with_decoder_layers(whole, 9)
