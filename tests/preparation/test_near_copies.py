"""Text that gives a held-out pair away without being equal to it."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from projects import Project

from fairseq_mixlingual.preparation.near_copies import NearCopies


def article(seed, lang="en", sentences=8):
    return " ".join(Project.sentences(lang, sentences, seed))


@given(st.integers(0, 10**6), st.sampled_from(["en", "de", "zh"]))
def test_a_reworded_text_is_found_and_an_unrelated_one_is_not(seed, lang):
    sentences, others = (Project.sentences(lang, 8, f"{seed} {name}") for name in "ab")
    edited = [*sentences]
    edited[random.Random(seed).randrange(8)] = others[0]
    texts = [others, edited, ["LIMA (Reuters) -", *sentences], sentences[2:5]]
    index = NearCopies([article("other", lang), " ".join(sentences)])
    found = index.matches([" ".join(each) for each in texts])
    assert found.texts.tolist() == [1, 2, 3] and set(found.given) == {1}


@pytest.fixture
def leaky(project):
    text, summary = article("test"), Project.sentences("zh", 3, "summary")
    project.clean = [(article(n), article(n, "zh", 1)) for n in range(3)]
    reworded = (text.replace(text.split()[9], "other"), "别的摘要")
    project.list(
        project.pairs(
            "cls",
            "summaries",
            train=[reworded, *project.clean],
            valid=[(article("valid"), "验证")],
            test=[(text, "".join(summary))],
        ),
        project.monolingual("news", train=[f"LIMA (Reuters) - {text}", "a"], valid=["v"]),
        project.monolingual("wiki", "zh", train=[*summary, "别的"], valid=["无"]),
    )
    return project


def test_near_copies_and_the_sentences_of_a_summary_leave_every_corpus(leaky):
    assert leaky.run().err.count("near copies of valid or test text removed: 1") == 2
    assert leaky.read("summaries/en-zh/cls") == leaky.clean
    assert leaky.read("monolingual/en/news") == ["a"]
    assert leaky.read("monolingual/zh/wiki") == ["别的"]
    assert leaky.run().err.count("up to date") == 3


def test_they_stay_with_keep_leaks(leaky):
    leaky.run("--keep-leaks")
    assert len(leaky.read("summaries/en-zh/cls")) == 4


def test_a_drawn_valid_pair_takes_its_near_copies_out_of_training(project):
    rows = [(f"{article(n)} Edition {m}.", f"摘要{n}之{m}") for n in range(30) for m in range(2)]
    project.prepare(project.pairs("cls", "summaries", train=rows))
    ((drawn, _),) = project.read("summaries/en-zh/cls", "valid")
    trained = [text for text, _ in project.read("summaries/en-zh/cls")]
    assert len(trained) == 58 and not any(text[:80] == drawn[:80] for text in trained)
