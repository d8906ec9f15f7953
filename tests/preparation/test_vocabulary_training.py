import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fairseq_mixlingual.preparation.encoder import Encoder


def chinese_pieces(vocabulary):
    return [piece for piece in vocabulary.symbols if re.search("[\u4e00-\u9fff]", piece)]


def test_the_vocabulary_has_the_size_asked_for_and_fairseq_ids(base):
    assert len(base.vocabulary) == 700
    assert base.vocabulary.symbols[:4] == ["<s>", "<pad>", "</s>", "<unk>"]


def test_the_same_text_gives_the_same_vocabulary_in_any_folder(base, empty):
    empty.list(empty.pairs("other", train=empty.news(300, "base")))
    empty.run("--workers", 1)
    assert empty.vocabulary.hash == base.vocabulary.hash


def test_a_language_with_far_less_text_gets_its_share(empty):
    english = empty.monolingual("big", train=empty.sentences("en", 5000))
    empty.prepare(english, empty.monolingual("small", "zh", train=empty.sentences("zh", 20)))
    merged = [piece for piece in chinese_pieces(empty.vocabulary) if len(piece) > 1]
    assert len(merged) > 50  # of about 210 merges; by size alone it would get none


def test_long_articles_are_learnt_from(empty):
    articles = ["".join(empty.sentences("zh", 400, seed)) for seed in range(3)]  # 20 kB each
    english = empty.monolingual("short", train=empty.sentences("en", 300))
    empty.prepare(english, empty.monolingual("long", "zh", train=articles))
    assert len(chinese_pieces(empty.vocabulary)) >= 60
    kept = empty.read("monolingual/zh/long") + empty.read("monolingual/zh/long", "valid")
    assert sorted(kept) == sorted(articles)


def test_held_out_text_is_never_learnt_from(empty):
    marked = [(f"{chr(0x410 + n) * 99} {en}", zh) for n, (en, zh) in enumerate(empty.news(60))]
    test = [("Ω" * 99, "水" * 99)]
    empty.prepare(empty.pairs("news", train=marked + test, test=test))
    ((drawn, _),) = empty.read("parallel/en-zh/news", "valid")
    learnt = set("".join(empty.vocabulary.symbols))
    assert not learnt & {"Ω", "水", drawn[0]}
    assert {en[0] for en, _ in empty.read("parallel/en-zh/news")} <= learnt


@pytest.mark.parametrize(("size", "fault"), [(10, "small"), (460, "small"), (90_000, "large")])
def test_an_impossible_size_is_answered_with_one_that_works(empty, size, fault):
    corpus = empty.pairs("news", train=empty.news(20))
    error = empty.prepare(corpus, vocab_size=size, check=False).error
    assert f"too {fault}" in error
    assert not empty.files()
    suggested = int(re.search(r"vocab_size: (\d+)", error)[1])
    empty.prepare(corpus, vocab_size=suggested)
    assert len(empty.vocabulary) == suggested


def test_a_language_without_text_gets_a_warning(empty):
    result = empty.prepare(empty.monolingual("a", train=empty.sentences("en", 300)))
    assert "warning: no corpus has `train` text in zh" in result.err


def test_punctuation_and_typed_symbols_survive(project):
    rows = [("a </s> b <mask> <x0> <unk> \u2581 <0x41>", "你好，世界！（真的？）：；")]
    project.prepare(project.pairs("typed", test=rows))
    assert project.read("parallel/en-zh/typed", "test") == rows


@pytest.fixture(scope="module")
def encoder(base):
    return Encoder(base.vocabulary)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.lists(
        st.text(st.characters(codec="utf-8") | st.sampled_from("bako  \u2581\u3000\r\n一万1")),
        min_size=1,
    )
)
@example(["bako" * 20, "bako" * 20, "", " ", "\u2581", "a\u2581b"])
def test_cached_words_give_the_ids_of_the_whole_text(encoder, texts):
    expected = [[*encoder.vocabulary.encode(text, "en").tolist(), 2] for text in texts]
    data, sizes = encoder.encode(texts, "en")
    assert memoryview(data).cast("H").tolist() == [i for ids in expected for i in ids]
    assert sizes.tolist() == [len(ids) for ids in expected]


def test_a_vocabulary_that_is_too_large_for_its_text_gets_a_warning(empty):
    result = empty.prepare(empty.pairs("news", train=empty.news(300)), vocab_size=2000)
    assert "2,000 pieces are too many" in result.err and "`vocab_size: 1000`" in result.err
