import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.mixture.selection import Selection
from fairseq_mixlingual.objectives.cloze import choose_ngrams
from fairseq_mixlingual.objectives.table import Example, Text
from fairseq_mixlingual.objectives.unilm import UNILM_OBJECTIVES
from fairseq_mixlingual.objectives.weights import parse_weights


def clozes(name, vocabulary, count=1500):
    """Tokens and answers (count, 103) for `[SOS] S1 [EOS] S2 [EOS]`, with 50 tokens a segment."""
    example = Example(np.arange(600, 650), Text(np.arange(700, 750), "en"))
    objective, rng = UNILM_OBJECTIVES[name](vocabulary), np.random.default_rng(0)
    made = [objective.cloze(example, rng) for _ in range(count)]
    return np.array([each.tokens for each in made]), np.array([each.answers for each in made])


@pytest.mark.parametrize("name", ["bidirectional", "l2r", "r2l", "seq2seq"])
def test_15_percent_are_chosen_and_of_those_80_masked_10_replaced_and_10_kept(vocabulary, name):
    tokens, answers = clozes(name, vocabulary)
    chosen = answers != vocabulary.pad
    masked, kept = tokens[chosen] == vocabulary.mask, tokens[chosen] == answers[chosen]

    for segment in (chosen[:, 1:51], chosen[:, 52:101]):
        assert segment.mean() == pytest.approx(0.15, abs=0.005)
    assert [masked.mean(), kept.mean()] == pytest.approx([0.8, 0.1], abs=0.01)
    assert vocabulary.is_text[tokens[chosen][~masked & ~kept]].all()
    assert (tokens[~chosen] != vocabulary.mask).all()


def test_finetuning_hides_70_percent_of_the_target_and_its_end(vocabulary):
    chosen = clozes("ms", vocabulary)[1] != vocabulary.pad
    assert not chosen[:, :52].any()
    assert chosen[:, 52:].mean() == pytest.approx(0.7, abs=0.01)
    assert chosen[:, -1].mean() == pytest.approx(0.7, abs=0.04)


def test_a_mask_covers_one_token_80_percent_of_the_time():
    chosen = choose_ngrams(np.ones(1_000_000, bool), 0.005, np.random.default_rng(0))
    starts, stops = np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2).T
    shares = np.bincount(stops - starts)[1:4] / len(starts)
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.02)


@given(st.lists(st.booleans(), min_size=1).filter(any), st.floats(0, 1), st.integers(0, 2**32))
def test_only_candidates_are_chosen_and_at_least_one(candidates, share, seed):
    chosen = choose_ngrams(np.array(candidates), share, np.random.default_rng(seed))
    assert chosen.any()
    assert not (chosen & ~np.array(candidates)).any()


def test_the_default_mix_is_a_third_each_and_a_sixth_for_each_direction():
    weights = parse_weights("bidirectional,l2r,r2l,seq2seq", UNILM_OBJECTIVES)
    assert weights == {"bidirectional": 2, "l2r": 1, "r2l": 1, "seq2seq": 2}


def test_half_the_pairs_follow_within_a_document_and_all_fit(corpus, data_bin, vocabulary):
    limits = {"max_source": 14, "max_target": 6, "table": UNILM_OBJECTIVES}
    (stream,) = Selection(DataBin.open(data_bin), "en", **limits).streams("bidirectional", "train")
    rng = np.random.default_rng(0)
    examples = [stream.example(line, rng) for line in stream.lines(np.arange(1500))]
    documents = (corpus / "synthetic.en.train").read_text().replace("\n", " ")  # two spaces apart

    assert np.mean([each.follows for each in examples]) == pytest.approx(0.5, abs=0.04)
    for source, target, follows in examples:
        assert len(source) + len(target.tokens) <= 20
        assert not follows or vocabulary.decode([*source, *target.tokens]) in documents
