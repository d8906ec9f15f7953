"""Every sentence comes back, whatever its form, with or without controls."""

import pytest
from scripted import scripted

from fairseq_mixlingual.pipeline.sentence_forms import verbatim_parts

FRENCH = {
    "The pool is shut.": "La piscine est fermée.",
    "It opens in June.": "Elle ouvre en juin.",
    "Tickets cost two euros.": "Les billets coûtent deux euros.",
}
ENGLISH = " ".join(FRENCH)


def translated(text, table=FRENCH, lacks="", **options):
    (summary,) = scripted("mt en fr", table, lacks=lacks).details([text], objective="mt", **options)
    return summary


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ENGLISH, " ".join(FRENCH.values())),
        ("The pool is\nshut. It opens\r\nin June.\n", "La piscine est fermée. Elle ouvre en juin."),
        ("THE POOL IS SHUT.", "LA PISCINE EST FERMÉE."),
        (
            "The pool 🏊🏽‍♀️ is shut. 🎉 It opens in June.",
            "La piscine est fermée. 🏊🏽‍♀️ 🎉 Elle ouvre en juin.",
        ),
        (
            "- The pool is shut.\n- It opens in June.",
            "- La piscine est fermée. - Elle ouvre en juin.",
        ),
        ("The pool is shut. https://example.org/a", "La piscine est fermée. https://example.org/a"),
        (
            "Tickets cost two euros. La piscine est fermée pour des travaux.",
            "Les billets coûtent deux euros. La piscine est fermée pour des travaux.",
        ),
    ],
)
def test_a_sentence_is_translated_in_any_form(text, expected):
    summary = translated(text)
    assert (summary.text, summary.problems) == (expected, [])


@pytest.mark.parametrize(
    "control",
    [
        {"forbid": "zèbre"},
        {"keep_language": True},
        {"max_words": 50},
        {"require": "juin"},
        {"prefix": "La"},
        {"glossary": {"pool": "piscine"}},
    ],
)
def test_a_control_that_does_not_bind_changes_no_search(control):
    free, steered = scripted("mt en fr", FRENCH), scripted("mt en fr", FRENCH)
    assert free.summarize([ENGLISH], objective="mt") == steered.summarize(
        [ENGLISH], objective="mt", **control
    )
    assert free._model.prompts == steered._model.prompts


def test_a_control_searches_again_only_for_the_sentence_that_breaks_it():
    model = scripted(
        "mt en fr",
        lambda text, search: "Le bassin est fermé." if search.controls.forbid else FRENCH[text],
    )
    (text,) = model.summarize([ENGLISH], objective="mt", forbid="piscine")
    assert text == "Le bassin est fermé. Elle ouvre en juin. Les billets coûtent deux euros."


@pytest.mark.parametrize("demand", [{"require": "juin"}, {"glossary": {"june": "juin"}}])
def test_a_required_term_brings_the_articles_own_sentence(demand):
    translator = scripted("mt en fr", FRENCH)
    (summary,) = scripted("ms en en", "The pool is shut.").details(
        [ENGLISH], translator=translator, **demand
    )
    assert summary.text == "La piscine est fermée. Elle ouvre en juin."
    assert summary.pivot == "The pool is shut. It opens in June."


def test_a_limit_on_words_keeps_whole_sentences():
    summary = translated(ENGLISH, max_words=10)
    assert summary.text == "La piscine est fermée. Elle ouvre en juin."
    assert "left out" in summary.problems[0].message


def test_a_sentence_that_cannot_be_translated_rightly_is_named():
    summary = translated(ENGLISH, FRENCH | {"It opens in June.": "Elle ouvre le 5 juin."})
    assert summary.text == "La piscine est fermée. Les billets coûtent deux euros."
    assert [problem.kind for problem in summary.problems] == ["invented_number"]


def test_a_sentence_that_loses_a_clause_is_translated_in_halves():
    halves = {
        "The pool stays shut for the whole winter,": "La piscine reste fermée tout l'hiver,",
        "but the sauna opens on 12 May.": "mais le sauna ouvre le 12 mai.",
    }
    table = halves | {" ".join(halves): "La piscine reste fermée tout l'hiver."}
    summary = translated(" ".join(halves), table)
    assert (summary.text, summary.problems) == (" ".join(halves.values()), [])


def test_a_sign_or_placeholder_that_the_model_drops_travels_as_a_name():
    table = {
        "Dear \ufffdguest\ufffd, x \ufffd y holds.": "Cher invité, x y est vrai.",
        "Dear XQA, x XQB y holds.": "Cher XQA, x XQB y est vrai.",
    }
    assert (
        translated("Dear {guest}, x ≤ y holds.", table, "{}≤").text
        == "Cher {guest}, x ≤ y est vrai."
    )


@pytest.mark.parametrize(
    ("sentence", "parts"),
    [
        ("请写信给anna@example.org获取详情。", ["anna@example.org"]),
        ("详情见https://example.org/a?b=1或来电，谢谢。", ["https://example.org/a?b=1"]),
        ("详情见www.example.org，谢谢。", ["www.example.org"]),
        ("见 https://example.org/wiki/北京。", ["https://example.org/wiki/北京"]),
        (
            "See https://example.org/Köln, or ask jörg@example.org.",
            ["https://example.org/Köln", "jörg@example.org"],
        ),
    ],
)
def test_a_link_or_an_address_ends_where_text_without_spaces_goes_on(sentence, parts):
    assert verbatim_parts(sentence) == parts
