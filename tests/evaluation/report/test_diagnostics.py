import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.evaluation.report.diagnostics import LanguageCheck, diagnose

ENGLISH = "the with and which library provides written files for this shows how you would"
GERMAN = "die mit und welche Bibliothek bietet geschrieben Dateien für diese zeigt wie Sie würden"


def sentences(words, count):
    rng = random.Random(0)
    return [f"{' '.join(rng.choices(words.split(), k=8))} Linux" for _ in range(count)]


def test_rates_equal_a_count_by_hand():
    """The trigrams are abc, bca, cab, abc, then 甲乙丙 and 乙丙丁."""
    texts = ["A b c, a b c.", "甲乙丙丁", " ", " "]
    figures = diagnose(texts, ["x a B c", "乙丙丁戊", "a b c", "b c a"], {1})
    assert figures._asdict() == {
        "length": 10 / 4,
        "repetition": pytest.approx(100 / 6),
        "copying": 50,
        "wrong_language": 25,
        "empty": 50,
        "distinct": 75,
    }


def test_what_cannot_be_measured_is_not_called_zero():
    assert diagnose(["two words"], ["two words"], None)[1:4] == (None, None, None)
    assert diagnose(["now three words"], None, set())[1:4] == (0, None, 0)
    assert LanguageCheck([], ["text"], None, "tgt").wrong(["text"]) is None


@given(st.lists(st.sampled_from(["a", "bb", "é", "中", "7"]), min_size=3), st.integers(0, 9))
def test_an_extract_is_all_copied(words, cut):
    extract = " ".join(words[min(cut, len(words) - 3) :])
    assert diagnose([extract], [" ".join(words)], None).copying == 100


def test_another_script_is_a_wrong_language():
    check = LanguageCheck(["An article."], ["摘要"], "en", "zh")
    assert check.wrong(["关于 BERT 的研究", "A study of BERT", "", "2024"]) == {1}


def test_the_source_language_is_found_within_one_script():
    articles, references = sentences(ENGLISH, 200), sentences(GERMAN, 200)
    texts = ["Zeigt die Dateien", "Shows the files", "Linux " * 50, "", "显示文件"]
    assert LanguageCheck(articles, references, "en", "de").wrong(texts) == {1, 4}
    assert LanguageCheck(references, articles, "de", "en").wrong(texts) == {0, 4}


@pytest.mark.parametrize(("source_lang", "count"), [("deu_Latn", 200), (None, 200)])
def test_spelling_is_not_judged_without_two_languages(source_lang, count):
    check = LanguageCheck(sentences(ENGLISH, count), sentences(GERMAN, count), source_lang, "de")
    assert check.wrong(["Shows the files"]) == set()


def test_too_little_text_to_tell_two_languages_apart_gives_no_figure():
    check = LanguageCheck(sentences(ENGLISH, 5), sentences(GERMAN, 5), "en", "de")
    assert check.wrong(["Shows the files"]) is None
