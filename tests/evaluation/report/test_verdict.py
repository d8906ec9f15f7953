"""The verdict on a run, and how its comparison is stored and printed."""

import json
from collections import Counter

import pytest
from commands import mixlingual
from pages import Page

from fairseq_mixlingual.evaluation.report.comparison import Comparison, TestSet, compare
from fairseq_mixlingual.evaluation.report.comparison_tables import as_document
from fairseq_mixlingual.evaluation.report.verdict import judge

CITIES = ["Lima", "Oslo", "Kairo", "Seoul", "Quito", "Riga", "Bern", "Wien"]
REFERENCES = [f"Die Firma hat in {city} ein neues Geschäft eröffnet." for city in CITIES]
GOOD = [f"Die Firma eröffnet ein Geschäft in {city}." for city in CITIES]


def comparison_of(model, **others):
    outputs = {"model": model, "constant": ["Die Firma hat."] * 8, **others}
    return compare(TestSet(None, REFERENCES, "en", "de", outputs))


def verdict_on(model, withheld=None, **others):
    found = comparison_of(model, **others)
    return judge(found.systems, found.diagnostics["model"], found.references, "de", withheld)


@pytest.mark.parametrize(
    ("outputs", "others", "reason"),
    [
        (["### ###"] * 8, {}, "100% of its test summaries have no words"),
        ([f"The company has opened a new store in {c}." for c in CITIES], {}, "not in German"),
        ([""] * 8, {"withheld": Counter(wrong_language=8)}, "not in German"),
        ([f"Die Firma in {city} " * 6 for city in CITIES], {}, "repeat their own words"),
        (REFERENCES[:1] * 8, {}, "the same summary for every article"),
        (CITIES, {}, "one constant summary scores"),
        (GOOD, {"untuned": REFERENCES}, "it scored before training 100.0"),
    ],
)
def test_a_useless_model_is_called_unusable_with_the_cure(outputs, others, reason):
    verdict = verdict_on(outputs, **others)
    assert not verdict.usable and reason in verdict.reason and "Train for longer" in verdict.reason


def test_a_model_above_its_floors_is_usable_and_the_best_baseline_is_named():
    verdict = verdict_on(GOOD, nearest=REFERENCES)
    assert verdict.usable and "(nearest) 100.0" in verdict.reason


@pytest.mark.parametrize("suffix", [".md", ".tex"])
def test_a_stored_comparison_prints_as_the_fresh_one(suffix):
    found = comparison_of(GOOD)
    stored = Comparison.from_record(json.loads(json.dumps(found.to_record())))
    assert as_document(stored, suffix) == as_document(found, suffix)


def test_a_report_of_a_run_keeps_the_caveat_and_has_the_verdict_in_every_format(tmp_path):
    (tmp_path / "outputs").mkdir()
    (tmp_path / "outputs/model.txt").write_text("### ###\n" * 8)
    pairs = ({"source": "A store opened.", "target": each} for each in REFERENCES)
    (tmp_path / "test.jsonl").write_text("".join(json.dumps(each) + "\n" for each in pairs))
    scores = {"source_lang": "en", "target_lang": "de", "machine_made_test": True}
    (tmp_path / "scores.json").write_text(json.dumps(scores))
    for name in ("report.html", "table.md", "table.tex"):
        mixlingual("report", tmp_path, "--output", tmp_path / name)
        text = (tmp_path / name).read_text()
        assert "machine-made" in text and "model is unusable" in text
    page = (tmp_path / "report.html").read_text()
    assert "to German: the model is unusable</h1>" in page
    header, model, _ = Page(page).tables["Beside the references"]
    assert model[header.index("Empty")] == "100.0%"
