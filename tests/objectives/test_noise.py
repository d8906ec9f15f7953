from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.objectives import noise
from fairseq_mixlingual.objectives.table import OBJECTIVES, NoiseRates, Text

EOS, MASK, FIRST_WORD = 0, 1, 1000
VOCABULARY = SimpleNamespace(eos=EOS, mask=MASK, sentinels=np.arange(2, 102))
lengths, seeds = st.integers(1, 900), st.integers(0, 2**32)


def text(length, lang="en", first=FIRST_WORD):
    return Text(first + np.arange(length), lang)


def examples(name, count=2000):
    objective, rng = OBJECTIVES[name](VOCABULARY), np.random.default_rng(0)
    target = text(50, "zh", 2000) if name == "cmlm" else text(50)
    return [objective.example(text(50), target, rng) for _ in range(count)]


def test_mlm_masks_15_percent():
    hidden = [np.sum(each.target.tokens >= FIRST_WORD) for each in examples("mlm")]
    assert np.mean(hidden) / 50 == pytest.approx(0.15, abs=0.005)


def test_dae_drops_a_tenth_and_masks_a_tenth():
    sources = np.concatenate([each.source for each in examples("dae")])
    assert 1 - len(sources) / (2000 * 50) == pytest.approx(0.1, abs=0.005)
    assert np.mean(sources == MASK) == pytest.approx(0.1, abs=0.005)


def test_cmlm_masks_only_one_language_and_each_half_the_time():
    found = examples("cmlm")
    for example in found:
        words = example.target.tokens[example.target.tokens >= FIRST_WORD]
        assert set(words // 1000) == {2 if example.lang == "zh" else 1}
    assert np.mean([each.lang == "zh" for each in found]) == pytest.approx(0.5, abs=0.03)


@given(lengths, seeds, st.sampled_from([0.0, 3.0]))
def test_mlm_target_restores_the_text(length, seed, span):
    objective = OBJECTIVES["mlm"](VOCABULARY, NoiseRates(mlm_span_length=span))
    source, target, _ = objective.example(text(length), text(length), np.random.default_rng(seed))

    starts = np.flatnonzero(target.tokens < FIRST_WORD)
    spans = {part[0]: part[1:] for part in np.split(target.tokens, starts[1:])}
    assert list(spans) == list(range(2, 2 + len(spans)))
    assert [t for token in source for t in spans.get(token, [token])] == list(text(length).tokens)
    assert not np.any((source[1:] < FIRST_WORD) & (source[:-1] < FIRST_WORD))  # a run is one span


@given(lengths, seeds)
def test_shuffling_moves_a_token_fewer_than_three_places(length, seed):
    shuffled = noise.shuffle_locally(np.arange(length), 3, np.random.default_rng(seed))
    assert sorted(shuffled) == list(range(length))
    assert np.abs(shuffled - np.arange(length)).max() < 3
    assert length < 100 or list(shuffled) != sorted(shuffled)


@given(st.sampled_from(list(OBJECTIVES)), lengths, lengths, seeds, st.sampled_from([0, 0.15, 1]))
def test_no_example_is_empty_or_longer_than_its_batch_expects(name, first, second, seed, rate):
    objective = OBJECTIVES[name](VOCABULARY, NoiseRates(mlm_mask_prob=rate, dae_drop_prob=rate))
    second = first if objective.kind == "monolingual" else second
    example = objective.example(text(first), text(second), np.random.default_rng(seed))

    longest = objective.longest(np.array(first), np.array(second))
    assert 0 < len(example.source) <= longest[0]
    assert 0 < len(example.target.tokens) <= longest[1]
