"""Corpora made by `mixlingual encode` and the stock fairseq-preprocess."""

import os
import subprocess
from pathlib import Path

import pytest
from commands import fairseq, mixlingual, train

from fairseq_mixlingual.databin.corpus import Corpus
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.databin.integrity import verify
from fairseq_mixlingual.errors import InputError

SCRIPT = Path(__file__).parents[2] / "shell/binarize.sh"
TALKS = "parallel/en-zh/talks"
# Given these directly, fairseq-preprocess reads <unk>, an extra line and an end symbol.
AWKWARD = [("\ufeffone\rtwo", "一"), ("typed </s> here", "水，火！"), ("", "")] * 2


def binarize(project, *args):
    command = [SCRIPT, "data-bin", *args]
    return subprocess.run(command, cwd=project.folder, capture_output=True, text=True)


def encode(project, side, lang, lines):
    stdin = "".join(f"{line}\n" for line in lines)
    pieces = mixlingual("encode", project.data_bin, "--lang", lang, stdin=stdin).out
    (project.folder / f"pieces.{side}").write_bytes(pieces.encode())


def preprocess(project, *flags, corpus=TALKS, dictionary="data-bin/dict.txt"):
    fairseq(
        *("preprocess", "-s", "source", "--srcdict", project.folder / dictionary, *flags),
        *("--trainpref", project.folder / "pieces", "--destdir", project.data_bin / corpus),
        user_dir=None,
    )


def check(project, corpus=TALKS):
    verify(Corpus(project.data_bin / corpus), "train", DataBin.open(project.data_bin).vocabulary)


@pytest.fixture
def encoded(project):
    encode(project, "source", "en", project.sentences("en", 5))
    encode(project, "target", "zh", project.sentences("zh", 5))
    return project


def test_the_script_writes_the_very_shards_that_prepare_does(project):
    corpus = project.pairs("ours", test=AWKWARD[:-1])
    project.prepare(corpus)
    result = binarize(project, TALKS, "train", *corpus["test"])
    assert result.returncode == 0, result.stderr
    check(project)
    assert project.read(TALKS)[:3] == [("one two", "一"), AWKWARD[1], ("", "")]
    ours = list((project.data_bin / "parallel/en-zh/ours").glob("test.*"))
    theirs = [project.data_bin / TALKS / path.name.replace("test", "train") for path in ours]
    assert len(ours) == 4
    assert [path.read_bytes() for path in ours] == [path.read_bytes() for path in theirs]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([TALKS, "train", "two", "three"], "three has 3 lines but two has 2"),
        ([TALKS, "dev", "two", "two"], "dev is no split"),
        (["parallel/../talks", "train", "two", "two"], "use monolingual/LANG/NAME"),
        (["monolingual/fr/blogs", "train", "two"], "unknown language 'fr'"),
    ],
)
def test_the_script_refuses_and_leaves_nothing(project, args, message):
    project.write("two", "ab")
    project.write("three", "abc")
    result = binarize(project, *args)
    assert result.returncode == 1
    assert message in result.stderr
    assert sorted(os.listdir(project.data_bin)) == ["dict.txt", "vocabulary.json"]


def test_fairseq_trains_on_such_a_corpus(encoded):
    preprocess(encoded, "-t", "target", "--joined-dictionary")
    flags = ["--objectives", "mt", "--disable-validation", "--no-save"]
    assert f"mt zh-en ({TALKS})" in train(encoded.data_bin, encoded.folder, *flags).out


def test_a_monolingual_corpus_needs_no_target_flag(encoded):
    preprocess(encoded, "--only-source", corpus="monolingual/en/blogs")
    check(encoded, "monolingual/en/blogs")
    assert encoded.read("monolingual/en/blogs") == encoded.sentences("en", 5)


def test_a_dictionary_that_was_not_joined_is_named(encoded):
    preprocess(encoded, "-t", "target")
    with pytest.raises(InputError, match=r"dict\.target\.txt is not .*--joined-dictionary"):
        check(encoded)


def test_a_reordered_dictionary_of_the_same_size_is_named(encoded):
    *lines, a, b, _ = (encoded.data_bin / "dict.txt").read_bytes().decode().split("\n")
    reordered = encoded.write("reordered.txt", [*lines, b, a])
    preprocess(encoded, "-t", "target", "--joined-dictionary", dictionary=reordered)
    with pytest.raises(InputError, match=r"dict\.source\.txt is not this data-bin's"):
        check(encoded)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["▁"] * 4, "has 4 lines but .* has 5"),
        (["▁", "▁", "never encoded", "▁", "▁"], r"target\.bin, line 3"),
        (["▁", "▁ </s> ▁", "▁", "▁", "▁"], r"target\.bin, line 2"),
    ],
)
def test_what_fairseq_preprocess_accepts_in_silence_is_named(encoded, lines, message):
    encoded.write("pieces.target", lines)
    preprocess(encoded, "-t", "target", "--joined-dictionary")
    with pytest.raises(InputError, match=message):
        check(encoded)


def test_a_zeroed_shard_is_named_without_checksums(encoded):
    preprocess(encoded, "-t", "target", "--joined-dictionary")
    path = encoded.data_bin / TALKS / "train.source-target.source.bin"
    path.write_bytes(bytes(path.stat().st_size))
    with pytest.raises(InputError, match=r"source\.bin, line 1: damaged"):
        check(encoded)


def test_encode_refuses_other_encodings_until_told(project):
    command, text = ["encode", project.data_bin, "--lang", "zh"], "你好，世界。今天天气很好。\n"
    assert "not UTF-8" in mixlingual(*command, stdin=text.encode("gb18030"), check=False).error
    told = mixlingual(*command, "--encoding", "gb18030", stdin=text.encode("gb18030"))
    assert told.out == mixlingual(*command, stdin=text).out
