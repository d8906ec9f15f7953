"""The cached search against slow recomputation, on random weights."""

import math

import numpy as np
import pytest
import torch
from networks import BOS, EOS, PAD, sources, transformer, unified

from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.models.unilm import UniLM
from fairseq_mixlingual.objectives.unilm import Mode
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.vocabulary.framing import Route


@torch.no_grad()
def recomputed(model, vocabulary, objective, source, output):
    """Log-probabilities of the token after `output`, from one unpadded pass over everything."""
    lang = vocabulary.language_tag("zh")
    if not isinstance(model, UniLM):
        previous = [vocabulary.index("<cls>"), lang, *output]
        states, _ = model.states(torch.tensor([source]), torch.tensor([previous]))
        return (states[-1] @ model.embedding.T).log_softmax(0)
    prompt = [BOS, *source[:-1]] if objective == "l2r" else [BOS, *source]
    tokens = [*prompt, *output, vocabulary.mask]
    mode, first = (
        (Mode.LEFT_TO_RIGHT, len(tokens)) if objective == "l2r" else (Mode.SEQ2SEQ, len(prompt))
    )
    states, _ = model.states(*(torch.tensor([each]) for each in (tokens, mode, first, lang)))
    return (model.before_output(states[-1]) @ model.embedding.T + model.output_bias).log_softmax(0)


def search(models, vocabulary, batch, objective="cls", shortlist=None, **settings):
    return Generator(
        models,
        vocabulary,
        Route(objective, "en", "zh"),
        SearchSettings().changed(**settings),
        shortlist,
    )(batch)


@pytest.fixture
def batch(vocabulary):
    torch.manual_seed(1)
    return sources([7, 2, 11, 5], low=500, high=len(vocabulary))


@pytest.mark.parametrize(
    ("make", "objective"), [(transformer, "cls"), (unified, "cls"), (unified, "l2r")]
)
def test_cached_decoding_equals_full_decoding_in_a_padded_batch(vocabulary, batch, make, objective):
    model = make(len(vocabulary))
    # Limits that differ make sentences leave the batch at different steps.
    limits = {"max_len": 1, "max_len_per_source_token": 0.5, "no_repeat_ngram_size": 1}
    found = search([model], vocabulary, batch, objective, beam=3, **limits)

    for row, hypotheses in zip(batch, found, strict=True):
        source = row[row != PAD].tolist()
        assert len(hypotheses) == 3
        for tokens, log_probs, score, _ in hypotheses:
            expected = [
                recomputed(model, vocabulary, objective, source, tokens[:n])[token].item()
                for n, token in enumerate(tokens)
            ]
            assert log_probs == pytest.approx(expected, abs=1e-3)
            assert score == pytest.approx(np.mean(expected), abs=1e-3)  # the tags are in neither


@pytest.mark.parametrize("make", [transformer, unified])
def test_scores_stay_right_as_the_cache_grows_and_is_swept(vocabulary, batch, make):
    model, limits = (
        make(len(vocabulary)),
        {"min_len": 30, "max_len": 30, "max_len_per_source_token": 1},
    )
    found = search([model], vocabulary, batch, beam=12, no_repeat_ngram_size=1, **limits)
    for row, hypotheses in zip(batch, found, strict=True):
        for tokens, log_probs, *_ in hypotheses[::11]:
            last = recomputed(model, vocabulary, "cls", row[row != PAD].tolist(), tokens[:-1])
            assert log_probs[-1] == pytest.approx(last[EOS].item(), abs=1e-3)


def test_a_wide_beam_finds_the_best_of_all_outputs_under_unilms_penalty(vocabulary, batch):
    model, words = unified(len(vocabulary)), [600, 700, 800]
    ids, source = np.array([EOS, *words]), batch[2].tolist()

    def score(output):
        steps = (
            recomputed(model, vocabulary, "cls", source, output[:n]) for n in range(len(output))
        )
        total = sum(step[t] - step[ids].logsumexp(0) for step, t in zip(steps, output, strict=True))
        return total.item() / ((5 + len(output)) / 6) ** 2

    outputs = [[a, EOS] for a in words] + [[a, b, EOS] for a in words for b in words]
    settings = {"beam": 12, "max_len": 2, "lenpen": 2, "length_offset": 5}
    (found,) = search([model], vocabulary, batch[2:3], shortlist=ids, **settings)

    assert [each.tokens for each in found] == sorted(outputs, key=score, reverse=True)
    assert found[0].score == pytest.approx(score(found[0].tokens), abs=1e-3)


@pytest.mark.parametrize("n", [0, 1, 2, 3])
def test_ngram_blocking_blocks(vocabulary, batch, n):
    few = np.array([EOS, *range(600, 620)])
    settings = {"min_len": 15, "max_len": 15, "no_repeat_ngram_size": n}
    found = search([transformer(len(vocabulary))], vocabulary, batch, shortlist=few, **settings)

    size, outputs = n or 3, [best.tokens[:-1] for best, *_ in found]
    distinct = [len({tuple(t[i : i + size]) for i in range(16 - size)}) for t in outputs]
    assert [len(tokens) for tokens in outputs] == [15] * 4
    assert (distinct == [16 - size] * 4) == bool(n)


def test_output_is_text_however_much_the_model_prefers_other_symbols(vocabulary, batch):
    model = unified(len(vocabulary))
    model.output_bias.data[~torch.from_numpy(vocabulary.is_text)] = 50
    model.output_bias.data[vocabulary.index("▁")] = 30
    model.output_bias.data[vocabulary.index("<0x00>")] = 50

    for best, *_ in search([model], vocabulary, batch, beam=1, no_repeat_ngram_size=1):
        assert vocabulary.is_text[best.tokens[:-1]].all()
        assert "\0" not in vocabulary.decode(best.tokens)
        assert best.tokens[:-1] != [vocabulary.index("▁")]


def test_an_ensemble_averages_probabilities(vocabulary, batch):
    models = [transformer(len(vocabulary), seed=seed) for seed in (0, 1)]
    ((best, *_),) = search(models, vocabulary, batch[2:3], max_len=1)

    each = [recomputed(m, vocabulary, "cls", batch[2].tolist(), [])[best.tokens[0]] for m in models]
    assert best.log_probs[0] == pytest.approx(math.log(sum(map(math.exp, each)) / 2), abs=1e-3)


def test_the_default_length_gives_way_to_the_position_table(vocabulary, batch):
    model = unified(len(vocabulary), max_positions=20)
    model.output_bias.data[EOS] = -50
    found = search([model], vocabulary, batch, beam=2)
    assert [len(best.tokens) - 1 for best, *_ in found] == [10, 15, 6, 12]  # 17 less the source


def test_a_diverged_model_is_an_error(vocabulary, batch):
    model = transformer(len(vocabulary))
    model.embedding.data[:] = math.nan
    with pytest.raises(InputError, match="not numbers"):
        search([model], vocabulary, batch, max_len=3)
