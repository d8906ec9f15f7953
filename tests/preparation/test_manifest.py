import pytest

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.manifest import Manifest

MONO = "kind: monolingual, lang: en, train: a.en"
PAIR = "kind: parallel, langs: [en, zh], train"


def load(project, *entries, head="languages: [en, zh]"):
    for name in ("a.en", "a.zh", "b.en", "c.zh"):
        project.write(name, ["text"])
    project.write("corpora.yaml", [head, "corpora:", *(f"- {{{entry}}}" for entry in entries)])
    return Manifest.load(project.manifest)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([f"{MONO}, vaild: b.en"], "line 3: unknown key 'vaild'; did you mean `valid`"),
        ([MONO, f"{MONO}, train: b.en"], "line 4: .*`train` is repeated"),
        (["kind: monolingual, lang: fr, train: a.en"], "unknown language 'fr'"),
        (["kind: mono, lang: en, train: a.en"], "unknown kind 'mono'"),
        (["kind: monolingual, langs: [en], train: a.en"], "did you mean `lang`"),
        (["kind: monolingual, lang: en"], "no files"),
        (["kind: monolingual, lang: en, train: *.en"], "quote a path"),
        (["kind: parallel, langs: [en, en], train: [a.en, b.en]"], "two different languages"),
        (["kind: parallel, langs: en, train: [a.en, a.zh]"], "in the form"),
        ([f"{MONO}, test: lost.en"], "`test`: no file matches .*lost.en"),
        ([f"{MONO}, name: ../up"], "`name` becomes a folder"),
        ([f"{MONO}, name: .hidden"], "`name` becomes a folder"),
        ([f"{MONO}, weight: nan"], "`weight` must be a number above 0"),
        ([f"{MONO}, weight: -1"], "`weight` must be a number above 0"),
        ([f"{MONO}, fields: [a, b]"], "one field for each language"),
        ([f"{MONO}, valid: []"], "`valid` must be a value"),
        ([f"{MONO}, format: xml"], "unknown format 'xml'"),
        ([f"{MONO}, lists: split"], "two `fields`"),
        ([f"{MONO}, lists: yes"], "join or split"),
        ([f"{MONO}, <<: text"], "`<<` takes a mapping"),
        (["kind: parallel, langs: [en, eng], train: [a.en, b.en]"], "two different languages"),
        (["kind: monolingual, lang: zh-TW, train: a.zh"], "unknown language 'zh-TW'"),
        ([MONO, MONO], "listed twice"),
        ([MONO, "kind: monolingual, lang: en, train: b.en, name: A"], "another corpus is called"),
        ([f"{PAIR}: a.en"], "name two files"),
        ([f"{PAIR}: [a.en, a.en]"], "on both sides"),
        ([f"{PAIR}: ['*.en', '*.zh']"], "b.en has no partner"),
    ],
)
def test_a_wrong_entry_is_named(empty, entries, message):
    with pytest.raises(InputError, match=message):
        load(empty, *entries)


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("languages: [en, zh/TW]", "'zh/TW' is no language code"),
        ("languages: [en, en]", "twice"),
        ("languages: [en]\nvocab_size: 8k", "`vocab_size` must be a whole number"),
        ("languages: [en]\nvocabsize: 8000", "did you mean `vocab_size`"),
        ("languages: [en]\nvocab_size: 8000\nvocabulary: a/b", "remove `vocab_size`"),
        ("vocab_size: 8000", "`languages` is missing"),
        ("languages: [en", "line 2: not valid YAML"),
    ],
)
def test_a_wrong_setting_is_named(empty, head, message):
    with pytest.raises(InputError, match=message):
        load(empty, MONO, head=head)


def test_no_is_norwegian(empty):
    manifest = load(empty, "kind: monolingual, lang: no, train: a.en", head="languages: [no]")
    assert manifest.entries[0].langs == ("no",)


def test_languages_are_stored_as_the_top_list_spells_them(empty):
    entry = "kind: parallel, langs: [eng_Latn, zh_CN], train: [a.en, a.zh]"
    manifest = load(empty, entry, head="languages: [en, zh-Hans, zh-Hant]")
    assert manifest.languages == ["en", "zh_Hans", "zh_Hant"]
    assert manifest.entries[0].langs == ("en", "zh_Hans")


def test_merge_keys_fill_in_what_an_entry_leaves_out(empty):
    head = (
        "languages: [en]\nbase: &a {kind: monolingual, weight: 2}\nmore: &b {lang: en, weight: 3}"
    )
    entries = ["<<: [*a, *b], train: a.en", "weight: 5, <<: *a, lang: en, train: b.en"]
    assert [entry.weight for entry in load(empty, *entries, head=head).entries] == [2, 5]


def test_default_names_come_from_the_files(empty):
    files = ["wiki.en.txt", "wiki.2.txt", "cnn dm/train.txt", "train.txt", "web/part-1.txt"]
    for name in files:
        empty.write(name, ["text"])
    patterns = [*files[:-1], "web/*.txt"]
    manifest = load(empty, *(f"kind: monolingual, lang: en, train: '{p}'" for p in patterns))
    assert [e.name for e in manifest.entries] == ["wiki", "wiki-2", "cnn_dm", "corpus", "web"]


def test_a_missing_file_stops_the_command_before_any_work(empty):
    lost = {"kind": "monolingual", "lang": "en", "train": "lost.txt"}
    result = empty.prepare(empty.pairs("news", train=empty.news(50)), lost, check=False)
    assert "lost.txt" in result.error
    assert not empty.data_bin.exists()
