import shutil

import pytest
import torch
from commands import generate, mixlingual, train
from projects import Project

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.databin.data_bin import DataBin
from fairseq_mixlingual.databin.integrity import verify
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

NEWS, GERMAN = "parallel/en-zh/news", "summaries/en-de/german"
LANGUAGES = ["en", "zh", "de"]
EMBEDDING = "encoder.embed_tokens.weight"


def german(project):
    rows = list(zip(project.sentences("en", 100), project.sentences("de", 100), strict=True))
    return project.pairs("german", "summaries", ("en", "de"), train=rows[4:], test=rows[:4])


def add(project, *flags, lang="de", check=True):
    command = ["add-language", project.manifest, project.data_bin, "--lang", lang]
    return mixlingual(*command, *flags, check=check)


@pytest.fixture
def listed(project):
    """A prepared project whose manifest has just gained German."""
    news = project.pairs("news", train=project.news(20, "news"))
    project.prepare(news)
    project.list(news, german(project), languages=LANGUAGES)
    return project


@pytest.fixture(scope="module")
def grown(tmp_path_factory, data_bin, finetuned):
    """A data-bin of German alone, and the fine-tuned model with German added."""
    project = Project(tmp_path_factory.mktemp("grown"))
    project.data_bin.mkdir()
    shutil.copy(data_bin / "vocabulary.json", project.data_bin)
    project.list(german(project), languages=LANGUAGES, vocab_size=len(project.vocabulary))
    project.checkpoint = project.folder / "grown.pt"
    add(project, "--pieces", 400, "--checkpoint", finetuned, "--output", project.checkpoint)
    project.run()
    return project


def test_old_ids_and_shards_stay_and_the_new_language_gets_pieces(listed):
    old, shards = listed.vocabulary, listed.files(NEWS)
    add(listed, "--pieces", 400)
    listed.run()
    new, text = listed.vocabulary, listed.sentences("de", 1)[0]
    assert new.symbols[: len(old)] == old.symbols
    assert new.to_dict()["ancestors"] == [old.hash]
    assert new.encode(text, "en").tolist() == old.encode(text, "en").tolist()
    assert len(new.encode(text, "de")) < len(old.encode(text, "en")) / 2
    assert (new.output_size("zh"), new.output_size("de")) == (len(old), len(new))
    assert listed.files(NEWS) == shards
    assert listed.read(GERMAN, "test")[0][1] == text
    for corpus in DataBin.open(listed.data_bin).corpora:
        verify(corpus, "train", new)


@pytest.mark.parametrize(
    ("lang", "flags", "message"),
    [
        ("zh", [], "knows zh already"),
        ("fr", [], "add fr to `languages`"),
        ("de", ["--checkpoint", "a.pt"], "go together"),
        ("de", ["--checkpoint", __file__, "--output", __file__], "name another output"),
    ],
)
def test_a_wrong_request_changes_nothing(listed, lang, flags, message):
    before = listed.files()
    assert message in add(listed, *flags, lang=lang, check=False).error
    assert listed.files() == before


def test_a_checkpoint_of_another_vocabulary_changes_nothing(listed, finetuned):
    before, output = listed.files(), listed.folder / "grown.pt"
    result = add(listed, "--checkpoint", finetuned, "--output", output, check=False)
    assert "has vocabulary" in result.error
    assert listed.files() == before
    assert not output.exists()


def test_old_weights_and_summaries_are_unchanged(grown, finetuned, corpus):
    old, new = (torch.load(path)["model"] for path in (finetuned, grown.checkpoint))
    assert len(new[EMBEDDING]) == len(grown.vocabulary) > len(old[EMBEDDING])
    assert all(torch.equal(new[name][: len(weight)], weight) for name, weight in old.items())
    articles = (corpus / "synthetic.en-zh.test.source").read_text(encoding="utf-8").splitlines()
    before, after = (
        Summarizer.load(p).summarize(articles, raw=True) for p in (finetuned, grown.checkpoint)
    )
    assert all(before)
    assert after == before


def test_a_further_checkpoint_grows_to_the_same_vocabulary(grown, pretrained, tmp_path):
    before = grown.files()
    add(grown, "--checkpoint", pretrained, "--output", tmp_path / "pre.pt")
    stored = torch.load(tmp_path / "pre.pt")["task_state"]["vocabulary"]
    assert Vocabulary.from_dict(stored, "pre.pt").hash == grown.vocabulary.hash
    assert grown.files() == before


def test_the_grown_model_learns_to_write_the_new_language(grown, data_bin, tmp_path):
    data, route = f"{data_bin}:{grown.data_bin}", ["-s", "en", "-t", "de"]
    start = ["--finetune-from-model", grown.checkpoint, "--max-update", 40]
    train(data, tmp_path, "--objectives", "cls", *route, *start)
    log = generate(data, tmp_path / "checkpoint_last.pt", "--max-len-b", 20, *route).out
    summaries = [line.split("\t")[2] for line in log.splitlines() if line.startswith("D-")]
    assert len(summaries) == 4
    assert all(text and set(text) <= set("schpfzwäöüei. ") for text in summaries)


def test_a_checkpoint_alone_is_enough_to_prepare_and_fine_tune(empty, finetuned, vocabulary):
    """The manifest has a language that is new, and another spelling of one that is not."""
    corpus = german(empty) | {"langs": ["eng_Latn", "de"]}
    empty.list(corpus, languages=["eng_Latn", "de"])
    empty.run("--vocabulary", finetuned)
    assert empty.vocabulary.extends(vocabulary) and empty.vocabulary.languages == LANGUAGES
    assert f"{GERMAN}: up to date" in empty.run("--vocabulary", finetuned).err

    flags = ["--objectives", "cls", "-s", "en_XX", "-t", "deu", "--finetune-from-model", finetuned]
    train(empty.data_bin, empty.folder / "run", *flags)
    model = Summarizer.load(empty.folder / "run/checkpoint_last.pt")
    expected = model.summarize(["Sales grew."], max_len=4, raw=True)
    assert (
        model.summarize(["Sales grew."], "DE", source_lang="eng", max_len=4, raw=True) == expected
    )
    decoded = mixlingual("decode", empty.data_bin, "summaries/eng-deu_Latn", "test", "target")
    assert decoded.out.splitlines() == empty.sentences("de", 100)[:4]
