"""gettext's catalogues, TMX and dictionaries, as their tools save them."""

import gzip
import json

import pytest

from fairseq_mixlingual import InputError
from fairseq_mixlingual.importing.opening import open_vocabulary
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.new_pieces import with_pieces_for
from fairseq_mixlingual.preparation.plan import plans_of
from fairseq_mixlingual.training.corpora import rows_of
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

CATALOGUE = r"""# A comment
msgid ""
msgstr ""
"Language: zh_CN\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=1; plural=0;\n"

#: main.c:5
msgid ""
"Open the \"first\" "
"door."
msgstr "打开第一扇门。"

#, fuzzy
msgid "Close"
msgstr "打开"

msgid "Not yet"
msgstr ""

msgid "Linux"
msgstr "Linux"

msgctxt "menu"
msgid "One file"
msgid_plural "Several files"
msgstr[0] "几个文件"

#~ msgid "Old"
#~ msgstr "旧"
"""
MEMORY = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><prop type="x">note</prop>
<tuv xml:lang="de-DE"><seg>Tür</seg></tuv>
<tuv xml:lang="ZH-CN"><seg>按<ph>&lt;br/&gt;</ph>保存</seg></tuv>
<tuv xml:lang="en-US"><seg>Press <bpt i="1">&lt;b&gt;</bpt><hi>Save</hi><ept i="1">&lt;/b&gt;</ept> &amp; go</seg></tuv>
</tu>
<tu><tuv xml:lang="en-US"><seg>Alone</seg></tuv></tu>
</body></tmx>
"""  # noqa: E501
CEDICT = """# CC-CEDICT
#! version=1
門 门 [men2] /door; gate/CL:扇[shan4]/(fig.) a way of doing some particular thing/
開門 开门 [kai1 men2] /to open (a door)/
莫扎特 莫扎特 [Mo4 zha1 te4] /Mozart (1756-1791), Austrian composer/
閂 闩 [shuan1] /variant of 栓[shuan1]/
"""


def manifest_with(folder, name, contents, langs=("en", "zh"), more=(), **options):
    (folder / name).write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    entry = {"kind": "parallel", "langs": langs, "train": name, **options}
    (folder / "corpora.yaml").write_text(
        json.dumps({"languages": langs, "corpora": [entry, *more]})
    )
    return Manifest.load(folder / "corpora.yaml")


def rows(*args, **options):
    return list(rows_of(manifest_with(*args, **options).entries[0].sources["train"]))


@pytest.mark.parametrize("text", [CATALOGUE, "\ufeff" + CATALOGUE.replace("\n", "\r\n")])
def test_a_catalogue_gives_its_finished_translations(tmp_path, text):
    expected = [('Open the "first" door.', "打开第一扇门。"), ("Several files", "几个文件")]
    assert rows(tmp_path, "a.po", text) == expected
    assert rows(tmp_path, "A.PO", text, ("zh", "en")) == [row[::-1] for row in expected]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_translation_memory_gives_the_two_languages_without_markup(tmp_path, encoding):
    memory = MEMORY.format(encoding).encode(encoding)
    assert rows(tmp_path, "a.tmx", memory) == [("Press Save & go", "按保存")]
    assert rows(tmp_path, "a.tmx.gz", gzip.compress(memory), ("de", "zh")) == [("Tür", "按保存")]


@pytest.mark.parametrize(
    ("name", "text", "langs", "message"),
    [
        ("a.po", CATALOGUE, ("en", "de"), "translations into zh_CN, not en or de"),
        ("a.po", CATALOGUE + "nonsense here\n", ("en", "zh"), r"a.po, line 31: "),
        ("a.tmx", MEMORY.format("utf-8"), ("en", "fr"), "no finished translation between"),
        ("a.tmx", MEMORY.format("utf-8")[:-20], ("en", "zh"), r"a.tmx, line \d+: not valid XML"),
    ],
)
def test_a_wrong_file_is_refused_by_name(tmp_path, name, text, langs, message):
    with pytest.raises(InputError, match=message):
        rows(tmp_path, name, text, langs)


def test_cedict_gives_translations_and_no_explanations(tmp_path):
    assert rows(tmp_path, "cedict.u8", CEDICT, dictionary=True) == [
        ("door", "门"),
        ("gate", "门"),
        ("open", "开门"),
        ("Mozart", "莫扎特"),
    ]
    assert rows(tmp_path, "cedict.txt", CEDICT, ("zh_TW", "en"), dictionary=True)[0] == (
        "門",
        "door",
    )
    with pytest.raises(InputError, match="line 7: not a CC-CEDICT entry"):
        rows(tmp_path, "cedict.u8", CEDICT + "门 door\n", dictionary=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("words.tsv", "door\t门\ngate\t门\n"),
        ("words.txt", "门\tdoor; gate\r\n\r\n"),
        ("words.tsv", "ZH\tEN\n门\tdoor\n\n门\tgate\n门\tdoor\n"),
        ("words.csv", "\ufeffMy words\nid;Chinese;English\n1;门;door\n2;门;gate\n"),
        ("words.csv", "door,门\ngate,门\n"),
        ("words.jsonl", '{"en": "door", "zh": "门"}\n{"en": "gate", "zh": "门"}\n'),
    ],
)
def test_a_table_of_words_is_read_as_it_was_saved(tmp_path, name, text):
    assert rows(tmp_path, name, text, dictionary=True) == [("door", "门"), ("gate", "门")]


@pytest.fixture
def extended(public, tmp_path):
    """A T5, whose tokenizer lacks these words, with the pieces for a dictionary and two lines."""
    old = open_vocabulary(public("t5"))
    known = [piece[1:] for piece in old.symbols if piece[0] == "▁" and piece[1:].isalpha()]
    first, second = [word for word in known if word.isascii() and len(word) > 2][:2]
    lines = [f"蝴蝶{first}骆驼。", f"骆驼{second}。"]
    (tmp_path / "text.zh").write_text("\n".join(lines))
    text = {"kind": "monolingual", "lang": "zh", "train": "text.zh", "valid": "valid.zh"}
    (tmp_path / "valid.zh").write_text("别的")
    words = f"{first}\t蝴蝶\n{second}\t骆驼\n"
    with plans_of(
        manifest_with(tmp_path, "words.tsv", words, more=[text], dictionary=True)
    ) as plans:
        return with_pieces_for(old, plans), first, second


def test_a_dictionarys_word_is_one_piece_that_starts_as_its_translation(extended):
    vocabulary, first, second = extended
    assert vocabulary.added_pieces["蝴蝶"].like == {f"▁{first}": 1}
    assert vocabulary.added_pieces["骆驼"].like == {f"▁{second}": 1}


def test_a_latin_word_in_chinese_has_the_pieces_that_it_has_in_english(extended):
    vocabulary, word, _ = extended
    vocabulary = Vocabulary.from_dict(vocabulary.to_dict(), "a copy")
    for text in (f"蝴蝶{word}骆驼", f"蝴蝶 {word} 骆驼"):
        ids = vocabulary.encode(text, "zh").tolist()
        assert ids[-2:] == [*vocabulary.encode(word, "en"), vocabulary.index("骆驼")]
        assert vocabulary.decode(ids) == f"蝴蝶{word}骆驼"
        assert vocabulary.decode_with_gaps([*ids, vocabulary.unk]) == f"蝴蝶{word}骆驼\ufffd"
