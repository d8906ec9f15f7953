"""The pipeline's promises on published weights, which really have these faults."""

import re
from functools import cache

import pytest
from commands import mixlingual
from public_models import large, needs

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.pipeline.invented_names import SourceNames
from fairseq_mixlingual.pipeline.opening import open_model
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.vocabulary.framing import Route

pytestmark = pytest.mark.slow

T5, BART = "google-t5/t5-small", "facebook/bart-large-cnn"
ARTICLE = (
    "The national railway said on Friday that it would close the mountain line for six weeks, "
    "because a landslide has damaged one of its tunnels. Buses will carry passengers between the "
    "two valleys every hour. Hotel owners said that they feared a poor summer season. The repairs "
    "will cost about 12 million francs, and the government will pay half of that."
)


@cache
def load(name):
    needs(name)
    return Summarizer.load(name)


def translated(text, lang, **options):
    return load(T5).summarize([text], lang, objective="mt", **options)[0]


@pytest.mark.parametrize(
    ("lang", "text", "kept"),
    [
        ("fr", "Her sister met Antonín Dvořák in Łódź.", ["Antonín", "Dvořák", "Łódź"]),
        ("fr", "Give 5 µg, and keep the rest at −8 °C.", ["5 µg", "−8"]),
        ("fr", "Dear {user}, your order {id} has shipped.", ["{user}", "{id}"]),
        ("ro", "The flat has 80 m² and the rent is < 500 euros.", ["m²", "< 500"]),
        ("de", "Changes in Egypt worry the public.", ["Ägypten", "Öffentlichkeit"]),
        ("de", "If a < b and b ≤ c then a ≠ c.", ["<", "≤", "≠"]),
    ],
)
def test_no_character_is_lost(lang, text, kept):
    assert all(each in translated(text, lang) for each in kept)
    assert not all(each in translated(text, lang, raw=True) for each in kept)


@pytest.mark.parametrize("lang", ["fr", "ro"])
def test_no_sentence_is_lost_and_capitals_change_nothing(lang):
    sentences = ["We are closed today.", "Thank you!", "Please call us on Monday."]
    one_by_one = " ".join(translated(each, lang) for each in sentences)
    assert translated(" ".join(sentences), lang) == one_by_one
    assert translated(" ".join(sentences).upper(), lang).lower() == one_by_one.lower()
    assert translated(" 👍 ".join(sentences), lang).replace("👍 ", "") == one_by_one


def test_a_real_tokenizer_tells_a_name_from_a_german_noun_that_english_has_too():
    needs(T5)
    names = SourceNames(ARTICLE, Step(open_model(T5, "cpu"), Route("cls", "en", "de")))
    summary = "Das Team von Toyota und ein Manager wollen die Software für Clinton reparieren."
    assert names.lacks(summary) == ["Toyota", "Clinton"]


def test_tokenized_text_is_translated_as_prose_is():
    tokenized = "The club 's coach , who is n't paid , said ( on Monday ) that it won 3 games ."
    prose = "The club's coach, who isn't paid, said (on Monday) that it won 3 games."
    for text in (tokenized, tokenized.replace("(", "-lrb-").replace(")", "-RRB-")):
        assert translated(text, "de") == translated(prose, "de")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "Watch: Rovers winger Tomas Ortega will start in Friday's preseason opener against the "
            "Tulsa Drillers in Reno.",
            ["Ortega"],
        ),
        (
            "Out-of-favour Kestrels keeper Alan Pryce benched for Sunday's playoff decider "
            "at Luton",
            ["Pryce"],
        ),
    ],
)
def test_a_translation_about_something_else_never_comes_out(text, names):
    assert not any(name in translated(text, "de", raw=True) for name in names)
    (summary,) = load(T5).details([text], "de", objective="mt")
    assert summary.is_withheld or any(name in summary.text for name in names)


def test_asking_for_a_summary_in_french_gives_one_and_idle_controls_change_nothing():
    (summary,) = load(T5).details([ARTICLE], "fr")
    assert summary.pivot == load(T5).summarize([ARTICLE])[0]
    assert summary.text == translated(summary.pivot, "fr")
    for control in ({"forbid": "zèbre"}, {"keep_language": True}, {"max_words": 200}):
        assert load(T5).summarize([ARTICLE], "fr", **control) == [summary.text]


@pytest.mark.parametrize("name", [T5, pytest.param(BART, marks=large)])
@pytest.mark.parametrize("limit", [{"max_len": 22}, {"max_len": 36}, {"max_words": 16}])
def test_at_a_limit_a_summary_ends_where_a_clause_of_the_article_does(name, limit):
    (summary,) = load(name).summarize([ARTICLE], **limit)
    last_word = re.search(r"(\w+) ?\.$", summary)
    assert last_word and re.search(rf"{last_word[1]}[.,]", ARTICLE), summary


@pytest.mark.parametrize("name", [T5, pytest.param(BART, marks=large)])
def test_a_news_flash_gains_nothing(name):
    flash = "Redleaf lost 1.5 million users in March."
    assert load(name).summarize([flash]) == [flash]


def test_a_pair_that_the_translator_lacks_is_refused_by_every_command(tmp_path):
    needs(T5)
    (tmp_path / "a.csv").write_text(f'text,summary\n"{ARTICLE}",The line closes.\n')
    table = ["--input", tmp_path / "a.csv", "--field", "text", "--translator", T5]
    languages = ["--source-lang", "en", "--target-lang", "it"]
    corpus = ["--fields", "text,summary", "--lang", "en", "--into", "it", "--no-filter"]
    for command in (
        ["summarize", T5, *table, *languages],
        ["baseline", "tetran", *table, *languages],
        ["translate-corpus", tmp_path / "a.csv", tmp_path / "out", *corpus, "--translator", T5],
    ):
        assert "Helsinki-NLP/opus-mt-en-it" in mixlingual(*command, check=False).error
    assert not (tmp_path / "out").exists()
