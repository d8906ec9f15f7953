import json
import string

import pytest
from commands import mixlingual

NEWS = "parallel/en-zh/news"
ROWS = [("It's well-known.", "你好，世界。"), ("A [SEP] stays text", "世界")]


@pytest.fixture
def bert(empty):
    pieces = [prefix + letter for prefix in ("", "##") for letter in string.ascii_letters]
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = [*specials, *pieces, *string.punctuation, *"你好世界，。"]
    empty.write("bert/vocab.txt", tokens)
    empty.write("bert/config.json", [json.dumps({"model_type": "bert", "vocab_size": len(tokens)})])
    empty.write("bert/tokenizer_config.json", ['{"do_lower_case": false}'])
    empty.corpus = empty.pairs("news", test=ROWS)
    assert "warning" not in empty.prepare(empty.corpus, vocabulary="bert").err
    return empty


def test_a_folder_beside_the_manifest_gives_the_vocabulary(bert):
    assert bert.vocabulary.symbols[:2] == ["[PAD]", "[UNK]"]
    assert bert.read(NEWS, "test") == ROWS
    assert "up to date" in bert.run().err


def test_text_that_the_bert_cannot_spell_gets_a_warning(bert):
    result = bert.prepare(bert.pairs("news", test=[("fine", "你好水火")]), vocabulary="bert")
    assert "test: 50% of its zh tokens are unknown" in result.err


def test_the_vocabulary_cannot_change(bert):
    assert "keeps the model vocabulary" in bert.prepare(bert.corpus, check=False).error
    bert.write("bert/tokenizer_config.json", ['{"do_lower_case": true}'])
    assert "prepare a new folder" in bert.prepare(bert.corpus, vocabulary="bert", check=False).error


def test_a_new_language_gets_a_tag_and_no_pieces(bert):
    old = bert.vocabulary
    bert.list(bert.corpus, vocabulary="bert", languages=["en", "zh", "de"])
    command = ["add-language", bert.manifest, bert.data_bin, "--lang", "de"]
    assert "drop --pieces" in mixlingual(*command, "--pieces", 500, check=False).error
    mixlingual(*command)
    new = bert.vocabulary
    assert (new.symbols, new.languages) == (old.symbols, ["en", "zh", "de"])
    assert new.extends(old)
    assert "up to date" in bert.run().err
