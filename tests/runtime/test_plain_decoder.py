"""transformers' own layers, and the check that lets ours take their place."""

import pytest
import torch
from public_models import FAMILIES, TELLING, generate

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.families.public import PublicFamily
from fairseq_mixlingual.families.t5 import T5

pytestmark = pytest.mark.usefixtures("uncached")

ROUTE = {"objective": "mt", "source_lang": "en", "target_lang": "zh", "raw": True}


@pytest.fixture(scope="module")
def texts(corpus):
    lines = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    return [line[: 12 + 9 * number].strip() for number, line in enumerate(lines[:6])]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_packed_layers_are_used_and_the_plain_ones_write_the_same(public, texts, family):
    summarizer = Summarizer.load(public(family))
    searches = [{"beam": 4}, {"beam": 2, "require": "电脑", "max_len": 12}]
    packed = [summarizer.details(texts, **ROUTE, **search) for search in searches]
    network = summarizer._model.engine.model
    assert network.runs_packed
    network.runs_packed = False
    for search, expected in zip(searches, packed, strict=True):
        found = summarizer.details(texts, **ROUTE, **search)
        assert [each.text for each in found] == [each.text for each in expected]


def forgets_the_last_norm(family, half, kernels, whole=T5.packed_stack):
    return whole(family, half, kernels)._replace(finish=lambda x: x)


@pytest.mark.parametrize("packed_stack", [forgets_the_last_norm, PublicFamily.packed_stack])
def test_packed_layers_that_are_wrong_or_missing_give_way(public, texts, monkeypatch, packed_stack):
    monkeypatch.setattr(T5, "packed_stack", packed_stack)
    summarizer = Summarizer.load(public("t5"))
    expected = generate(public("t5"), texts, **TELLING["t5"], num_beams=3)
    assert summarizer.summarize(texts, **ROUTE, beam=3) == expected
    assert summarizer._model.engine.model.runs_packed is False


def test_the_plain_layers_take_a_lower_precision(public, texts):
    scores = []
    for precision in (None, "bf16"):
        summarizer = Summarizer.load(public("bart"), precision=precision)
        summarizer._model.engine.model.runs_packed = False
        found = summarizer.candidates(texts, **ROUTE, prefix="Sales grew", max_len=8, min_len=8)
        scores.append(torch.tensor([best.score for best, *_ in found]))
    assert not scores[0].equal(scores[1])
    torch.testing.assert_close(*scores, atol=0.3, rtol=0)
