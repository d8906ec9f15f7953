import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.evaluation.report.diagnostics import diagnose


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


@given(st.lists(st.sampled_from(["a", "bb", "é", "中", "7"]), min_size=3), st.integers(0, 9))
def test_an_extract_is_all_copied(words, cut):
    extract = " ".join(words[min(cut, len(words) - 3) :])
    assert diagnose([extract], [" ".join(words)], None).copying == 100
