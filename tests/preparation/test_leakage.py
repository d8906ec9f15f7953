import pytest

from fairseq_mixlingual.preparation.keys import fold


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It's 5 o'clock (CNN).", "it ’s 5 o ' clock ( cnn ) ."),
        ("你好，世界！ＡＢＣ１", "你 好 , 世 界 abc 1"),
        ("STRASSE Caf\u00e9", "straße cafe\u0301"),
        ("\u00c9-t\u00e9", "e\u0301 te\u0301"),
    ],
)
def test_case_spacing_and_punctuation_are_folded(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(("one", "other"), [("in 2019", "in 2020"), ("你好", "您好"), ("कि", "का")])
def test_letters_marks_and_digits_are_not(one, other):
    assert fold(one) != fold(other)


@pytest.fixture
def leaky(project):
    """A test pair whose article and summary each turn up in other corpora."""
    project.clean = project.news(3)
    valid = project.news(1, "valid")
    project.list(
        project.pairs("cls", "summaries", test=[("The article, whole.", "答案在此。")]),
        project.pairs(
            "ms",
            "summaries",
            ("en", "en"),
            train=[("the ARTICLE whole", "x"), ("other", "y")],
            valid=[("v", "w")],
        ),
        project.pairs("mt", train=[("The answer", "答案 在此"), *project.clean], valid=valid),
        project.monolingual("wiki", train=["a", valid[0][0], "b", "***"], valid=["--"]),
    )
    return project


def test_held_out_text_leaves_every_training_corpus(leaky):
    assert leaky.run().err.count("leaks of valid or test text removed: 1") == 3
    assert leaky.read("summaries/en-en/ms") == [("other", "y")]
    assert leaky.read("parallel/en-zh/mt") == leaky.clean
    assert leaky.read("monolingual/en/wiki") == ["a", "b", "***"]


def test_leaks_can_be_kept_and_are_still_counted(leaky):
    leaky.run()
    assert leaky.run("--keep-leaks").err.count("leaks of valid or test text kept: 1") == 3
    assert leaky.read("parallel/en-zh/mt") == [("The answer", "答案 在此"), *leaky.clean]


def test_a_generic_summary_stays_but_a_repeated_article_goes(project):
    generic = [(article, "简讯") for article in project.sentences("en", 6)]
    repeated = [("Often copied.", "摘要")] * 10
    valid = [generic[0], ("Reworded.", "摘要")]
    result = project.prepare(project.pairs("a", "summaries", train=generic + repeated, valid=valid))
    assert project.read("summaries/en-zh/a") == generic[1:]
    assert "removed: 11; kept although a generic summary matches valid or test: 5" in result.err


def test_a_drawn_valid_set_is_kept_out_of_other_corpora(project):
    rows = project.news(100)
    wiki = project.monolingual("wiki", train=[en for en, _ in rows], valid=["other"])
    result = project.prepare(project.pairs("news", train=rows), wiki)
    assert "copies of drawn valid text removed: 2" in result.err
    trained = [en for en, _ in project.read("parallel/en-zh/news")]
    assert project.read("monolingual/en/wiki") == trained


def test_a_drawn_valid_set_holds_no_test_item(project):
    rows = project.news(100)
    project.prepare(project.pairs("news", train=rows, test=rows[2:]))
    assert project.read("parallel/en-zh/news", "valid")[0] in rows[:2]


def test_a_corpus_that_is_all_leaks_is_refused(project):
    corpus = project.pairs("news", train=project.news(5), test=project.news(5))
    assert "--keep-leaks" in project.prepare(corpus, check=False).error
