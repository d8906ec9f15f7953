import json
import string
import sys

import pytest
from fairseq.data import Dictionary
from hypothesis import example, given, settings
from hypothesis import strategies as st
from transformers import BertTokenizer

from fairseq_mixlingual.checkpoints.bert_vocabulary import read_bert_vocabulary
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary
from fairseq_mixlingual.vocabulary.wordpieces import WordPieces

LETTERS = [*string.ascii_letters, *string.digits, *"éÉß"]
TOKENS = [
    *("[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"),
    *("the", "The", "play", "##ing", "cafe", "café", "the", "\u2028", "", "<s>"),
    *LETTERS,
    *(f"##{letter}" for letter in LETTERS),
    *string.punctuation,
    *"你好世界，。",
]


def save(folder, tokens=TOKENS, **config):
    folder.mkdir(exist_ok=True)
    (folder / "vocab.txt").write_bytes("".join(f"{token}\n" for token in tokens).encode())
    if config:
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


def load(folder):
    return Vocabulary([WordPieces.of(read_bert_vocabulary(folder), ["en", "zh"])])


@pytest.fixture
def cased(tmp_path):
    return load(save(tmp_path / "bert", do_lower_case=False))


@pytest.mark.parametrize(
    "config",
    [
        {"do_lower_case": False},
        {"do_lower_case": True},
        {"do_lower_case": True, "strip_accents": False, "tokenize_chinese_chars": False},
    ],
)
def test_text_is_split_as_bert_splits_it(tmp_path, config):
    vocabulary = load(save(tmp_path, **config))
    rows, reference = vocabulary.bert_rows, BertTokenizer.from_pretrained(tmp_path)
    parts = st.sampled_from([*TOKENS[6:12], *"  .'-#你好，Éa1"]) | st.characters(codec="utf-8")

    @settings(derandomize=True, deadline=None, database=None, max_examples=50)
    @given(st.lists(parts).map("".join))
    @example("The café's playing, 你好世界。水 ##ing cafe\u0301 a\u200bb <s> " + "a" * 101)
    def check(text):
        expected = reference.encode(" ".join(text.split()), add_special_tokens=False)
        assert rows[vocabulary.encode(text, "en")].tolist() == expected

    check()


def test_our_ids_map_onto_berts_rows(cased):
    assert [cased.bos, cased.pad, cased.eos, cased.unk, cased.mask] == [0, 1, 2, 3, 4]
    rows = cased.bert_rows
    assert [TOKENS[row] for row in rows[:5]] == ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]"]
    assert sorted(rows[rows >= 0]) == list(range(len(TOKENS)))
    assert rows[cased.language_tag("zh")] == rows[cased.sentinels[0]] == -1


def test_typed_symbols_stay_text(cased):
    text = "[SEP] [MASK] [CLS] [UNK] [unused1] </s> <mask>"
    ids = cased.encode(text, "en")
    assert cased.is_text[ids].all()
    assert cased.decode(ids).replace(" ", "") == text.replace(" ", "")


def test_output_is_natural_text(cased):
    ids = cased.encode("The café's playing (well-known). 你好，世界。水", "en")
    assert ids[-1] == cased.unk
    ids = [cased.bos, cased.index("[unused1]"), *ids, cased.eos]
    assert cased.decode(ids) == "The café's playing (well-known).你好，世界。"


def test_it_is_whole_without_the_berts_files_and_fairseq_reads_it(cased, tmp_path):
    cased.save(tmp_path)
    (tmp_path / "bert/vocab.txt").unlink()
    loaded = Vocabulary.load(tmp_path)
    assert [loaded.symbols[i] for i in loaded.encode("playing", "en")] == ["play", "##ing"]
    assert Dictionary.load(str(tmp_path / "dict.txt")).symbols == cased.symbols


def test_only_the_same_tokens_and_casing_match(cased, base, tmp_path):
    assert cased.matches_bert(read_bert_vocabulary(save(tmp_path / "no settings")))
    assert not cased.matches_bert(
        read_bert_vocabulary(save(tmp_path / "uncased", do_lower_case=True))
    )
    assert not cased.matches_bert(read_bert_vocabulary(save(tmp_path / "reordered", TOKENS[::-1])))
    assert not base.vocabulary.matches_bert(read_bert_vocabulary(tmp_path / "bert"))


def test_a_folder_that_transformers_saved_matches_its_origin(tmp_path):
    tokens = [token for token in dict.fromkeys(TOKENS) if token.strip()]
    origin = save(tmp_path / "origin", tokens, do_lower_case=False)
    BertTokenizer.from_pretrained(origin).save_pretrained(tmp_path / "saved")
    assert load(origin).matches_bert(read_bert_vocabulary(tmp_path / "saved"))


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("vocab.txt", None, "has no vocab.txt"),
        ("vocab.txt", b"[PAD]\n[UNK]\n", r"lacks \[CLS\]"),
        ("vocab.txt", b"\xff\n", "not UTF-8"),
        ("tokenizer_config.json", b"{", "not a JSON object"),
        ("tokenizer_config.json", b'{"tokenizer_class": "BertJapaneseTokenizer"}', "split words"),
    ],
)
def test_what_is_no_bert_is_refused(tmp_path, name, contents, message):
    path = save(tmp_path) / name
    path.write_bytes(contents) if contents else path.unlink()
    with pytest.raises(InputError, match=message):
        load(tmp_path)


def test_a_mistyped_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="neither a folder nor a Hugging Face model"):
        load(tmp_path / "lost")


def test_a_missing_library_names_the_extra(cased, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(InputError, match=r"fairseq-mixlingual\[unilm\]"):
        cased.encode("a", "en")
