import numpy as np
import pytest

from fairseq_mixlingual.evaluation.scoring.statistics import confidence_interval, paired_test


def test_the_interval_is_about_two_standard_errors_each_way():
    scores = np.random.default_rng(3).normal(40, 10, 400)
    reach = 1.96 * scores.std() / 20
    expected = (scores.mean() - reach, scores.mean() + reach)
    assert confidence_interval(scores) == pytest.approx(expected, abs=0.1)
    assert confidence_interval(scores) == confidence_interval(list(scores))


def test_p_is_the_exact_share_of_swaps_on_five_lines():
    # Only swapping none of the five lines, or all, leaves a gap as wide.
    result = paired_test([0.1, 0.7, 1.3, 0.2, 0.9], [0] * 5)
    assert result.p_value == pytest.approx(2 / 32, abs=0.007)
    assert result.difference == pytest.approx(0.64)


def test_pairing_finds_a_gain_that_overlapping_intervals_hide():
    rng = np.random.default_rng(4)
    worse = rng.normal(40, 15, 200)
    better = worse + rng.normal(0.5, 1, 200)
    assert confidence_interval(better).low < confidence_interval(worse).high
    gain, loss = paired_test(better, worse), paired_test(worse, better)
    assert gain.p_value == loss.p_value < 0.001
    assert loss.interval.high < 0 < gain.interval.low


def test_a_system_does_not_differ_from_itself():
    assert paired_test([10, 30], [10, 30]) == (0, (0, 0), 1)


@pytest.mark.parametrize(("first", "second"), [([], []), ([1, 2], [1])])
def test_scores_that_do_not_pair_are_refused(first, second):
    with pytest.raises(ValueError):
        paired_test(first, second)
