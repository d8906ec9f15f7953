"""With no model named. The hub is our own, with tiny models under the real names."""

import json
import shutil

import pytest
from commands import mixlingual
from local_hub import serving
from public_models import needs

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.importing import catalogue, hub
from fairseq_mixlingual.pipeline import choosing
from fairseq_mixlingual.pipeline.choosing import Chooser, NoModel

BART, M2M = "facebook/bart-large-cnn", "facebook/m2m100_418M"
ENGLISH = "The town council voted on Monday to rebuild the old harbour bridge."
GERMAN = "Der Stadtrat hat am Montag beschlossen, die alte Brücke am Hafen neu zu bauen."
POLISH = "Rada miasta postanowiła w poniedziałek odbudować stary most w porcie."


@pytest.mark.parametrize(
    ("source", "target", "lacking", "chosen"),
    [
        ("en", "en", "", (BART, None)),
        ("en", "zh", "", (BART, "Helsinki-NLP/opus-mt-en-zh")),
        ("zh", "en", "", (BART, "Helsinki-NLP/opus-mt-zh-en")),
        ("en", "sw", "", (BART, M2M)),
        ("zh", "de", "", ("Qwen/Qwen2.5-1.5B-Instruct", None)),
        ("pl", "de", "", (BART, M2M)),
        ("en", "de", "opus m2m", (BART, "google-t5/t5-base")),
        ("de", "de", "Qwen", (None, None)),
    ],
)
def test_the_best_that_can_be_had_is_chosen(monkeypatch, source, target, lacking, chosen):
    def obstacle(name):
        return "not served" if any(part in name for part in lacking.split()) else None

    monkeypatch.setattr(choosing, "_obstacle", obstacle)
    monkeypatch.setattr(hub, "read_origin", lambda name: {})
    assert Chooser().choose(source, target, None) == chosen
    with pytest.raises(NoModel, match="no model was found for Tibetan to German"):
        Chooser().choose("bo", "de", None)


def test_every_default_has_a_size_and_a_licence_for_any_use():
    for entry in catalogue.entries():
        assert entry.all_routes
        assert not entry.is_default or (entry.parameters and "-nc" not in entry.licence)


@pytest.mark.slow
def test_each_language_gets_its_own_choice_which_is_printed_first(public, tmp_path, monkeypatch):
    restricted = shutil.copytree(public("marian"), tmp_path / "restricted")
    (restricted / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    folders = {BART: public("bart"), "Helsinki-NLP/opus-mt-en-de": restricted, M2M: 403}
    folders["google-t5/t5-small"] = public("t5")
    command = ["summarize", "-t", "de", "--output-format", "jsonl", "--quiet"]
    with serving(folders, tmp_path, monkeypatch) as asked:
        done = mixlingual(*command, stdin=f"{ENGLISH}\n{GERMAN}\n\n{POLISH}\n", check=False)
    assert (
        f"for English to German, using {BART} (406 million parameters, licence mit) with "
        "google-t5/t5-small (61 million parameters, licence apache-2.0); these cannot be had: "
        f"Helsinki-NLP/opus-mt-en-de (non-commercial), {M2M} (not served)"
    ) in done.err
    assert not [path for path in asked if "opus" in path and "safetensors" in path]
    english, german, empty, polish = map(json.loads, done.out.splitlines())
    assert english["summary_pivot"] or english["summary_problems"]
    assert german["summary"] == GERMAN and not empty["summary_problems"] and done.status == 3
    assert "no model was found for Polish to German" in polish["summary_problems"][0]["message"]


@pytest.mark.slow
def test_a_busy_hub_changes_no_choice(public, tmp_path, monkeypatch):
    with serving({BART: 429, "google-t5/t5-base": public("t5")}, tmp_path, monkeypatch) as asked:
        done = mixlingual("summarize", stdin=f"{ENGLISH}\n", check=False)
    assert "limits your requests (429)" in done.error and not any("t5" in each for each in asked)


@pytest.mark.slow
def test_an_english_article_gets_a_german_summary_from_the_real_hub():
    needs(BART)
    (summary,) = Summarizer.load().details([ENGLISH], "de")
    assert summary.pivot == ENGLISH and "Montag" in summary.text and not summary.problems
