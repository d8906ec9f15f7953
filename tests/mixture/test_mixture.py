from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.mixture.batches import split_into_batches
from fairseq_mixlingual.mixture.schedule import Mixture
from fairseq_mixlingual.mixture.selection import Selection
from fairseq_mixlingual.mixture.shuffle import endless_shuffle
from fairseq_mixlingual.objectives.table import OBJECTIVES
from fairseq_mixlingual.objectives.weights import parse_weights


@pytest.fixture
def selection(data_bin):
    return Selection(DataBin.open(data_bin))


def test_objectives_share_an_epoch_by_weight_in_every_direction(selection):
    weights = parse_weights("mt=3, mlm, dae=0", OBJECTIVES)
    streams = [stream for name in weights for stream in selection.streams(name, "train")]
    drawn = Mixture(streams, weights, 2.0, 8000, seed=1).lines(epoch=1)

    counts = {str(stream.route): len(lines) for stream, lines in zip(streams, drawn, strict=True)}
    expected = {"mlm en-en": 1000, "mlm zh-zh": 1000, "mt en-zh": 3000, "mt zh-en": 3000}
    assert counts == pytest.approx(expected, rel=0.01)


def test_short_epochs_use_every_sentence_before_repeating_one(selection):
    stream, _ = selection.streams("dae", "train")
    mixture = Mixture([stream], {"dae": 1}, 1.0, 1000, seed=1)
    seen = np.concatenate([mixture.lines(epoch)[0] for epoch in range(1, 10)])[: len(stream)]

    assert sorted(seen) == [i for i in range(len(stream.source)) if len(stream.source[i])]


def test_a_larger_sample_of_pairs_contains_a_smaller_one(selection):
    stream, _ = selection.streams("cls", "train")
    small, large = (set(replace(stream, limit=n).lines(np.arange(n))) for n in (10, 100))
    assert (len(small), len(large)) == (10, 100)
    assert small < large != set(range(100))


@given(st.integers(1, 3000), st.integers(0, 2**32 - 1))
def test_each_lap_of_the_shuffle_is_a_new_permutation(size, seed):
    first, second = endless_shuffle(np.arange(2 * size), size, seed).reshape(2, size)
    assert sorted(first) == sorted(second) == list(range(size))
    assert size < 20 or list(first) != list(second)


@given(st.lists(st.integers(1, 60)), st.integers(1, 200), st.integers(1, 9))
def test_batches_keep_every_example_and_their_limits(sizes, max_tokens, max_rows):
    sizes = np.array(sizes, int)
    batches = split_into_batches(np.argsort(sizes), sizes, max_tokens, max_rows)

    assert Counter(i for batch in batches for i in batch) == Counter(range(len(sizes)))
    for batch in batches:
        assert len(batch) <= max_rows
        assert len(batch) == 1 or len(batch) * sizes[batch].max() <= max_tokens


@pytest.mark.parametrize("text", ["mt=x", "mt=-1", "mt=nan", "mt=0", "mt,mt", "MT", "mt,"])
def test_wrong_weights_are_refused(text):
    with pytest.raises(InputError, match="objective"):
        parse_weights(text, OBJECTIVES)
