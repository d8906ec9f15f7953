import pickle
import shutil

import pytest
from commands import train
from fairseq.data.indexed_dataset import MMapIndexedDataset
from projects import Project

from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.databin.integrity import verify
from fairseq_mixlingual.errors import InputError

NEWS = "parallel/en-zh/news"
SOURCE, TARGET = "train.source-target.source", "train.source-target.target"


@pytest.fixture
def news(base, tmp_path):
    """The corpus folder in a copy of a prepared data-bin."""
    return shutil.copytree(base.data_bin, tmp_path / "copy") / NEWS


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    """Another vocabulary of the same size, and a corpus of the same length."""
    other = Project(tmp_path_factory.mktemp("foreign"))
    other.prepare(other.pairs("news", train=other.news(300, "foreign")))
    return other.data_bin


def check(paths):
    data = DataBin.open(paths)
    for corpus in data.corpora:
        for split in corpus.splits:
            verify(corpus, split, data.vocabulary)
    return data


def refusal(news):
    with pytest.raises(InputError) as caught:
        check(news.parents[2])
    return str(caught.value)


def test_fairseq_reads_our_shards_as_we_do(news):
    ours, _ = check(news.parents[2]).corpora[0].open("train")
    theirs = MMapIndexedDataset(str(news / SOURCE))
    assert len(theirs) == 294
    assert [theirs[i].tolist() for i in range(294)] == [[*ours[i], 2] for i in range(len(ours))]


def test_a_shard_reaches_a_loader_process_as_a_path(news):
    shard, _ = check(news.parents[2]).corpora[0].open("train")
    assert len(pickle.dumps(shard)) < 1000
    assert pickle.loads(pickle.dumps(shard))[7].tolist() == shard[7].tolist()


@pytest.mark.parametrize("name", [f"{SOURCE}.bin", f"{TARGET}.idx"])
@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda data: data[:-2], id="truncated"),
        pytest.param(lambda data: b"", id="emptied"),
        pytest.param(lambda data: data + data[-2:], id="extended"),
        pytest.param(lambda data: bytes(len(data)), id="zeroed"),
        pytest.param(lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], id="one bit"),
    ],
)
def test_a_damaged_file_is_named(news, name, damage):
    (news / name).write_bytes(damage((news / name).read_bytes()))
    assert refusal(news).startswith(str(news / name))


@pytest.mark.parametrize("pattern", [f"{TARGET}.bin", f"{TARGET}.*", "valid.*"])
def test_a_lost_file_is_no_smaller_corpus(news, pattern):
    for path in news.glob(pattern):
        path.unlink()
    assert ".bin is missing" in refusal(news)


def test_swapped_sides_are_named(news):
    for suffix in ("bin", "idx"):
        source, target = news / f"{SOURCE}.{suffix}", news / f"{TARGET}.{suffix}"
        kept = source.read_bytes()
        target.replace(source)
        target.write_bytes(kept)
    assert f"{SOURCE}.bin has changed" in refusal(news)


def test_training_names_a_damaged_shard_before_any_update(news, tmp_path):
    path = news / f"{TARGET}.bin"
    path.write_bytes(bytes(path.stat().st_size))
    result = train(news.parents[2], tmp_path / "run", "--objectives", "mt", check=False)
    assert f"{path} has changed" in result.error
    assert not list(tmp_path.glob("run/*.pt"))


def test_a_shard_from_another_data_bin_is_named(news, foreign):
    for path in (foreign / NEWS).glob(f"{TARGET}.*"):
        shutil.copy(path, news)
    assert f"{TARGET}.bin has changed" in refusal(news)


def test_a_corpus_from_another_data_bin_is_named(news, foreign):
    shutil.copytree(foreign / NEWS, news.with_name("theirs"))
    assert "theirs was encoded with vocabulary" in refusal(news)


def test_a_corpus_moved_to_the_other_direction_is_named(news):
    moved = news.parents[1] / "zh-en/news"
    moved.parent.mkdir()
    news.rename(moved)
    assert "was prepared as text in ['en', 'zh']" in refusal(moved)


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("parallel/news", "is not a corpus folder"),
        ("monolingual/en-zh/news", "is not a corpus folder"),
        ("parallel/en-fr/news", "unknown language 'fr'"),
    ],
)
def test_a_misplaced_corpus_is_not_passed_over(news, place, message):
    shutil.copytree(news, news.parents[2] / place)
    assert message in refusal(news)


@pytest.mark.parametrize("name", ["vocabulary.json", f"{NEWS}/corpus.json"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": ', '"format": 9', "format 9.*upgrade"),
        ("{", "", "damaged"),
        ('"zh"', '"zh", "de"', "damaged|was prepared as"),
        ('s": ', 'z": ', "damaged"),
    ],
)
def test_a_damaged_or_newer_record_is_refused(news, name, old, new, message):
    path = news.parents[2] / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        check(news.parents[2])


def test_joined_paths_give_the_corpora_of_all(base, news):
    data = check(f"{base.data_bin}:{news.parents[2]}:{base.data_bin}")
    assert [corpus.folder for corpus in data.corpora] == [base.data_bin / NEWS, news]


def test_every_joined_path_has_its_vocabulary_checked(base, news, foreign):
    with pytest.raises(InputError, match="different vocabularies"):
        check(f"{base.data_bin}:{news.parents[2]}:{foreign}")
