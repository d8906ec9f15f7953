"""Samples and a prefix run in the batched search, and equal those of the search that reads text."""

import pytest

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.engines import generator


@pytest.mark.parametrize(
    "search",
    [
        {"prefix": "Red", "beam": 3},
        {"sampling": True, "nbest": 3, "temperature": 2},
        {"sampling": True, "top_p": 0.8, "top_k": 20, "prefix": "Sales in", "seed": 5},
    ],
)
def test_both_searches_find_the_same(pretrained, corpus, monkeypatch, search):
    articles = (corpus / "synthetic.en-en.test.source").read_text().splitlines()[:8]
    model, options = Summarizer.load(pretrained), {"source_lang": "en", "max_len": 20, "raw": True}

    def texts():
        found = model.candidates(articles, "en", objective="ms", **options, **search)
        return [[each.text for each in candidates] for candidates in found]

    with monkeypatch.context() as patch:
        patch.delattr(generator, "constrained_search")
        batched = texts()
    monkeypatch.setattr(
        generator.Generator, "_search_in_batch", generator.Generator._search_with_text
    )
    monkeypatch.setattr(generator.Generator, "_copies", 1)  # its samples share one source
    assert batched == texts() and len({each[0] for each in batched}) > 1
