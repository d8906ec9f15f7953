import pytest
from fairseq.data import Dictionary
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def vocabulary(base):
    return base.vocabulary


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("bako \u2581\u3000\r\n一")))
@example("你好，世界！（真的？）：；ＡＢＣ é e\u0301 ﬁ")
@example("<s> </s> <pad> <unk> <mask> <cls> <zh> <lang_1> <x0> <0x0A>")
def test_any_text_comes_back_and_is_never_a_control_symbol(vocabulary, text):
    ids = vocabulary.encode(text, "zh")
    assert vocabulary.decode(ids) == " ".join(text.split())
    assert vocabulary.is_text[ids].all()


def test_output_is_one_line_without_symbols_or_byte_pieces(vocabulary):
    pieces = ["<cls>", "<0xC3>", "<0xA9>", "<0x0A>", "<x0>", "<0xE9>", "<unk>", "<0x41>", "</s>"]
    assert vocabulary.decode(map(vocabulary.index, pieces)) == "é A"


def test_control_symbols_are_spelt_out_for_reading(vocabulary):
    ids = [vocabulary.language_tag("zh"), *vocabulary.encode("ba", "en"), vocabulary.sentinels[1]]
    assert vocabulary.render(ids) == "<zh> ba <x1>"


def test_fairseq_reads_the_dictionary_whatever_white_space_the_text_had(empty):
    lines = [f"a\rb\u3000c\x85d\u2028e\xa0{line}" for line in empty.sentences("en", 300)]
    empty.prepare(empty.monolingual("odd", train=lines), languages=["en"])
    assert Dictionary.load(str(empty.data_bin / "dict.txt")).symbols == empty.vocabulary.symbols


def test_a_changed_model_is_noticed(vocabulary):
    stored = vocabulary.to_dict()
    assert Vocabulary.from_dict(stored, "x").symbols == vocabulary.symbols
    stored["segmenters"][0]["languages"].reverse()
    with pytest.raises(InputError, match="x: the vocabulary is damaged"):
        Vocabulary.from_dict(stored, "x")


def test_the_control_symbols_have_the_ids_of_format_1(vocabulary):
    ids = {"<mask>": 4, "<mlm>": 5, "<cls>": 10, "<lang_0>": 21, "<x0>": 55, "<0x00>": 155}
    assert {symbol: vocabulary.index(symbol) for symbol in ids} == ids
