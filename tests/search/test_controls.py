"""Each control's promise about the text, alone and with the others, for each kind of model."""

import json
import math
import re
from collections import Counter
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from commands import mixlingual
from hypothesis import given, settings
from hypothesis import strategies as st
from public_models import needs

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.engines.generator import Generator
from fairseq_mixlingual.importing.opening import open_vocabulary
from fairseq_mixlingual.pipeline.glossary import Glossary
from fairseq_mixlingual.search.consensus import by_consensus
from fairseq_mixlingual.search.constraints import ConstraintChecker, Constraints
from fairseq_mixlingual.search.hypotheses import Candidate, SourceConstraints
from fairseq_mixlingual.search.sampling import drawn
from fairseq_mixlingual.search.settings import SearchSettings
from fairseq_mixlingual.text.terms import has_term
from fairseq_mixlingual.vocabulary.framing import Route

load = cache(Summarizer.load)
ENGLISH = {"objective": "ms", "source_lang": "en", "target_lang": "en"}
HAN, LATIN = re.compile("[一-鿿]"), re.compile("[A-Za-z]+")


@pytest.fixture(scope="module")
def articles(corpus):
    return (corpus / "synthetic.en-zh.test.source").read_text().splitlines()[:4]


@pytest.fixture(scope="module")
def models(pretrained, finetuned, unilm, public):
    """For each kind of model and vocabulary, a model and the route to ask it for."""
    translate = {"objective": "mt", "source_lang": "en", "target_lang": "zh"}
    return lambda kind: {
        "english": lambda: (load(pretrained), ENGLISH),
        "chinese": lambda: (load(finetuned), {"target_lang": "zh"}),
        "unilm": lambda: (load(unilm), {"target_lang": "zh"}),
        "t5": lambda: (load(public("t5")), ENGLISH),
        "bart": lambda: (load(public("bart")), ENGLISH),
        "nllb": lambda: (load(public("nllb")), translate),
    }[kind]()


KINDS = ["english", "chinese", "unilm", "t5", "bart", "nllb"]
TERMS = {
    "en": (["Oslo", "new stores", "58"], ["schools", "IN", "computers"], "Redleaf gave"),
    "zh": (["奥斯陆", "58", "门店"], ["学校", "向", "电脑"], "红叶"),
}


def has_word(text, term, flags=0):
    if HAN.search(term):
        return term in text
    return bool(re.search(rf"(?<![^\W一-鿿_]){term}(?![^\W一-鿿_])", text, flags))


def controls(lang):
    required, forbidden, prefix = TERMS[lang]
    scale = 2 if lang == "zh" else 1
    optional = {
        "require": st.lists(st.sampled_from(required), min_size=1, max_size=2, unique=True),
        "forbid": st.lists(st.sampled_from(forbidden), min_size=1, unique=True),
        "prefix": st.just(prefix),
        "max_words": st.integers(7 * scale, 10 * scale),
        "min_words": st.integers(1, 7 * scale),
        "nbest": st.just(2),
        "sampling": st.just(True),
        "keep_language": st.just(True),
        "repetition_penalty": st.just(1.3),
    }
    return st.fixed_dictionaries({}, optional=optional)


def check(found, asked, lang):
    for candidates in found:
        assert 1 <= len(candidates) <= asked.get("nbest", 1)
        assert [c.score for c in candidates] == sorted((c.score for c in candidates), reverse=True)
        for text, _ in candidates:
            length = len(text) if lang == "zh" else len(text.split())
            assert asked.get("min_words", 0) <= length <= asked.get("max_words", math.inf), text
            assert text.startswith(asked.get("prefix", ""))
            assert all(has_word(text, term) for term in asked.get("require", ())), text
            assert not any(has_word(text, term, re.I) for term in asked.get("forbid", ())), text
            assert not (asked.get("keep_language") and lang == "en" and HAN.search(text))


@pytest.mark.parametrize("kind", KINDS)
def test_each_control_holds_alone(models, articles, kind):
    model, route = models(kind)
    required, forbidden, prefix = TERMS[lang := route["target_lang"]]
    alone = {"require": required, "forbid": forbidden, "prefix": prefix, "max_words": 3}
    for name, value in {**alone, "min_words": 16, "nbest": 3}.items():
        found = model.candidates(articles[:2], **route, **{name: value}, max_len=60, raw=True)
        check(found, {name: value}, lang)
    assert {len(each) for each in found} == {3}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(data=st.data())
def test_controls_hold_together(models, articles, kind, data):
    model, route = models(kind)
    asked = data.draw(controls(route["target_lang"]))
    found = model.candidates(articles[:2], **route, **asked, beam=2, max_len=50, raw=True)
    check(found, asked, route["target_lang"])


@pytest.mark.parametrize("kind", ["english", "chinese", "unilm"])
@settings(max_examples=6)
@given(data=st.data())
def test_a_verified_summary_obeys_its_controls_or_is_withheld(models, articles, kind, data):
    model, route = models(kind)
    asked = data.draw(controls(route["target_lang"]))
    found = model.details(articles, **route, **asked, beam=2, max_len=50)
    assert all(each.problems or each.text for each in found)
    check([each.candidates for each in found if each.text], asked, route["target_lang"])
    idle = model.details(articles, **route, forbid="zebra", max_words=500, keep_language=True)
    assert [each.text for each in idle] == [each.text for each in model.details(articles, **route)]


@pytest.mark.parametrize("kind", ["english", "unilm", "t5", "bart"])
@pytest.mark.parametrize("beam", [1, 3])
def test_a_control_that_is_never_met_changes_nothing(models, articles, kind, beam):
    model, route = models(kind)
    options = {**route, "beam": beam, "max_len": 20, "min_len": 1}
    steered = model.summarize(["", *articles], **options, forbid=["zebra"], max_words=500, raw=True)
    assert steered == model.summarize(["", *articles], **options, raw=True)


def test_a_forbidden_word_may_start_a_longer_one_and_comes_in_no_other_pieces(models, articles):
    model, route = models("english")
    free = model.summarize(articles, **route, beam=1, raw=True)
    word = max(free[0].split(), key=len)
    for size in range(2, len(word)):
        assert (
            word in model.summarize(articles[:1], **route, beam=1, forbid=word[:size], raw=True)[0]
        )
    for text, _ in model.candidates(articles[:1], **route, nbest=30, forbid=word.upper(), raw=True)[
        0
    ]:
        assert not has_word(text, word, re.I)


@pytest.mark.parametrize(
    ("text", "term", "expected"),
    [
        ("a party", "art", False),
        ("the art.", "art", True),
        ("в москве", "москв", False),
        ("用ai写", "ai", True),
        ("东京都", "京都", True),
        ("서울은 크다", "서울", True),
        ("कमल", "कम", False),
        ("c++ is", "c++", True),
        ("158", "58", False),
    ],
)
def test_a_terms_edges_follow_its_script(text, term, expected):
    assert has_term(text, term) == expected


NEWS = "It cost 3.5 million, Mr. Lee said. Sales grew in Lima and Oslo. Shares barely moved."


class Reciting:
    """A decoder that all but knows one text by heart, and would stop before a comma or "and"."""

    def __init__(self, vocabulary, text):
        self.vocabulary, self.place = vocabulary, 0
        self.tokens = [*vocabulary.encode(text, "en").tolist(), vocabulary.eos]

    def logits(self):
        logits = torch.full((1, 1, len(self.vocabulary)), -20.0)
        if self.vocabulary.decode(self.tokens[self.place :]).startswith((",", "and")):
            logits[..., self.vocabulary.index(".")] = -3
        logits[..., self.tokens[self.place]] = 0
        return logits

    def extend(self, parents, tokens):
        self.place += 1


@pytest.mark.parametrize(
    ("most", "expected"),
    [
        (5, "It cost 3.5 million."),
        (6, "It cost 3.5 million."),
        (7, "It cost 3.5 million, Mr. Lee said."),
        (12, "It cost 3.5 million, Mr. Lee said."),
        (15, "It cost 3.5 million, Mr. Lee said. Sales grew in Lima and Oslo."),
        (16, NEWS),
    ],
)
def test_a_limit_ends_a_summary_with_a_sentence(pretrained, most, expected):
    engine, search = (
        load(pretrained, "cpu")._model.engine,
        SearchSettings().changed(beam=1, max_words=most),
    )
    vocabulary, source = engine.task.vocabulary, torch.tensor([[600, 2]])
    generator = Generator([engine.model], vocabulary, Route("ms", "en", "en"), search)
    generator.__dict__["family"] = SimpleNamespace(
        framing=generator.family.framing, decoder=lambda *_: Reciting(vocabulary, NEWS)
    )
    ((best,),) = generator(source)
    assert vocabulary.decode(best.tokens) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "new stores", "forbid": "Stores"}, "which `forbid` rules out"),
        ({"prefix": "one two three", "max_words": 2}, "is over `max_words` 2"),
        (
            {"require": ["Oslo", "Lima", "Cairo"], "max_words": 2},
            r"texts\[1\]: the search found no",
        ),
        ({"min_words": 9, "max_len": 4}, r"texts\[1\]: the search found no"),
        ({"min_words": 9, "max_words": 4}, "`min_words` 9 is over `max_words` 4"),
        ({"require": [" "]}, "empty term"),
        ({"top_p": 0.5}, "add `sampling`"),
        ({"nbest": 3, "beam": 2}, "raise the beam"),
        ({"beam": 100_000}, "`beam` must be at most 1024"),
        ({"max_len": 10**9}, "`max_len` must be at most 100000"),
        ({"lenpen": 1000}, "`lenpen` must be at most 50"),
        ({"lenpen": -1000}, "`lenpen` must be at least -50"),
        ({"lenpen": math.nan}, "`lenpen` must be"),
    ],
)
def test_what_cannot_hold_is_refused(pretrained, articles, options, message):
    with pytest.raises(InputError, match=message):
        load(pretrained).summarize(["", articles[0]], **ENGLISH, **options, raw=True)


def test_a_term_that_the_model_cannot_write_is_refused(public):
    with pytest.raises(InputError, match="no pieces to write it"):
        load(public("t5")).summarize(["Sales grew."], require=["Ж🙂"], raw=True)


@pytest.mark.parametrize("kind", ["chinese", "unilm", "bart"])
def test_a_sample_depends_on_the_seed_and_the_text_alone(models, articles, kind):
    model, route = models(kind)
    options = {**route, "sampling": True, "temperature": 2.5, "max_len": 12, "nbest": 2}

    def texts(batch, **more):
        return [
            [c.text for c in each] for each in model.candidates(batch, **options, **more, raw=True)
        ]

    together = texts(articles)
    assert texts(articles[::-1], batch_size=3)[::-1] == together != texts(articles, seed=2)
    greedy = model.summarize(articles, **route, beam=1, max_len=12, raw=True)
    assert texts(articles, top_k=1) == texts(articles, top_p=0.001) == [[t, t] for t in greedy]


@pytest.mark.parametrize(
    ("limits", "kept"),
    [({}, 4), ({"top_k": 3}, 3), ({"top_p": 0.6}, 2), ({"top_k": 2, "top_p": 0.5}, 1)],
)
def test_draws_follow_the_probabilities(limits, kept):
    chances, rng = np.array([0.4, 0.3, 0.2, 0.1], "f4"), np.random.default_rng(0)
    search = SearchSettings().changed(sampling=True, **limits)
    counts = Counter(next(drawn(np.log(chances), search, rng)) for _ in range(2000))
    expected = chances[:kept] / chances[:kept].sum()
    assert [counts[n] / 2000 for n in range(kept)] == pytest.approx(expected, abs=0.03)
    assert len(counts) == kept


def test_consensus_chooses_the_text_that_shares_most_with_the_others(finetuned, articles):
    texts = "x y", "a b", "a b c", "A c"
    best, *_, worst = by_consensus([Candidate(text, 0.0) for text in texts], "en")
    assert (best, worst) == (("a b c", pytest.approx((0 + 0.8 + 1 + 0.8) / 4)), ("x y", 0.25))
    (beam,) = load(finetuned).candidates(articles[:1], nbest=6, raw=True)
    assert load(finetuned).summarize(articles[:1], consensus=True, raw=True) == [
        by_consensus(beam, "zh")[0].text
    ]


def test_keep_language_writes_no_other_script_but_the_sources_names(public, articles):
    model, route = load(public("t5")), {"objective": "mt", "target_lang": "zh", "source_lang": "en"}
    wild = {**route, "sampling": True, "temperature": 1000, "min_len": 90, "max_len": 90}
    assert all(re.search(" [a-z]", text) for text in model.summarize(articles, **wild, raw=True))
    kept = model.summarize(articles, **wild, keep_language=True, raw=True)
    copied = [
        (word, article)
        for t, article in zip(kept, articles, strict=True)
        for word in LATIN.findall(t)
    ]
    names = [(word.lower(), re.findall("[A-Z][a-z]+", article)) for word, article in copied]
    assert names and all(word in map(str.lower, own) for word, own in names)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.tsv", "Cairo\t开罗\nnew, big stores\t门店\n"),
        ("g.txt", "\ufeffCAIRO\t开罗\r\n\r\nnew, big stores\t门店"),
        ("g.csv", 'Our terms\n\nSource;Target\nCairo;开罗\n;\n"new, big stores";门店\n'),
        ("g.csv", 'note,Chinese,EN\n,开罗,Cairo\nx,门店,"new, big stores"\n'),
        (
            "g.jsonl",
            '{"source":"Cairo","target":"开罗"}\n{"source":"new, big stores","target":"门店"}',
        ),
    ],
)
def test_a_glossary_is_read_as_users_save_it(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert Glossary(tmp_path / name, "en", "zh").entries == {
        "cairo": "开罗",
        "new, big stores": "门店",
    }


def test_the_command_takes_controls_and_lists_candidates(finetuned, articles, tmp_path):
    (tmp_path / "g.tsv").write_text("cairo\t埃及首都\nCair\t首尔\n")
    flags = ["--glossary", tmp_path / "g.tsv", "--forbid", "电脑", "--forbid", "台", "--shortlist"]
    flags += ["--nbest", 2, "--output-format", "jsonl", "--quiet"]
    printed = mixlingual("summarize", "--raw", finetuned, *flags, stdin="\n".join(articles)).out
    for record in map(json.loads, printed.splitlines()):
        best, other = record["candidates"]
        assert (
            record["summary"] == best["text"] != other["text"] and best["score"] >= other["score"]
        )
        assert ("埃及首都" in best["text"]) == ("Cairo" in record["text"])
        assert "电脑" not in best["text"] and "台" not in other["text"]
    assert "埃及首都" in printed


def test_with_a_translator_the_controls_hold_for_the_translation(pretrained, articles):
    model, asked = load(pretrained), {"require": ["首尔"], "max_words": 12, "nbest": 2}
    for first in (False, True):
        route = {"source_lang": "en", "translator": model, "translate_first": first}
        check(model.candidates(articles[:2], "zh", **route, **asked, raw=True), asked, "zh")


@pytest.mark.slow
def test_keep_language_allows_a_name_in_the_pieces_that_it_has_after_a_sign():
    needs("google-t5/t5-small")
    vocabulary = open_vocabulary("google-t5/t5-small")
    settings = SearchSettings().changed(keep_language=True)
    constraints = Constraints(settings, vocabulary, "ru", None)
    allowed = ConstraintChecker(constraints, SourceConstraints((), ["Person"])).allowed_pieces()

    assert allowed[vocabulary.encode("#Person1# Person", "ru")].all()
    assert not allowed[vocabulary.encode("burger", "ru")].all()
