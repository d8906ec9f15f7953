"""A public model learns a new script. The language is English in Georgian letters, reversed."""

import random
import string

import numpy as np
import pytest
import torch
from commands import mixlingual, train
from hypothesis import given
from hypothesis import strategies as st
from projects import Project
from public_models import load

from fairseq_mixlingual import InputError
from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint
from fairseq_mixlingual.importing.extending import extend
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.preparation.alignment import align
from fairseq_mixlingual.preparation.manifest import Manifest

GEORGIAN = {ord(letter): 0x10D0 + n for n, letter in enumerate(string.ascii_lowercase)}
EMBEDDING = "network.shared.weight"


def foreign(text):
    return " ".join(reversed(text.split())).translate(GEORGIAN)


@pytest.fixture(scope="module")
def words(public):
    """Those that the model has one piece for."""
    symbols = open_checkpoint(public("t5")).task.vocabulary.symbols
    whole = (each[1:] for each in symbols if each[0] == "▁")
    return [each for each in whole if len(each) > 3 and set(each) <= set(string.ascii_lowercase)]


def pairs(words, count=600):
    rng = random.Random(0)
    return [
        (text, foreign(text)) for text in (" ".join(rng.sample(words, 5)) for _ in range(count))
    ]


def manifest(folder, kind="parallel", **splits):
    project = Project(folder)
    project.list(project.pairs("words", kind, ("en", "ka"), **splits), languages=["en", "ka"])
    return project.manifest


@pytest.fixture(scope="module")
def extended(public, words, tmp_path_factory):
    path = manifest(tmp_path_factory.mktemp("extended"), train=pairs(words))
    mixlingual("import", public("t5"), path.with_name("model.pt"), "--extend-to", path)
    return Checkpoint(path.with_name("model.pt"))


def test_each_new_word_starts_beside_its_translation(extended, words):
    vocabulary, rows = extended.task.vocabulary, extended.weights[EMBEDDING]
    assert len(words) > 10
    for word in words:
        (new,), (old,) = vocabulary.encode(foreign(word), "ka"), vocabulary.encode(word, "en")
        assert (rows[new] - rows[old]).norm() < 0.05 * rows[old].norm(), word


def test_old_text_keeps_its_ids_and_old_ids_their_rows(public, extended, corpus):
    whole = open_checkpoint(public("t5"))
    old, new = whole.task.vocabulary, extended.task.vocabulary
    for text in (corpus / "synthetic.en-zh.train.source").read_text().splitlines()[:50]:
        assert new.encode(text, "en").tolist() == old.encode(text, "en").tolist()
    assert torch.equal(extended.weights[EMBEDDING][: len(old)], whole.weights[EMBEDDING])


@pytest.mark.slow
def test_it_trains_and_transformers_reads_its_export_alike(extended, words, tmp_path):
    path, data_bin = extended.path, tmp_path / "data-bin"
    mixlingual("prepare", path.with_name("corpora.yaml"), data_bin, "--vocabulary", path)
    flags = ["--arch", "mixlingual_pretrained", "--objectives", "mt", "-s", "ka", "-t", "en"]
    train(data_bin, tmp_path, *flags, "--finetune-from-model", path)
    trained, texts = tmp_path / "checkpoint_last.pt", [text for _, text in pairs(words, 4)]
    mixlingual("export", trained, tmp_path / "out", "--format", "transformers")
    tokenizer, model = load(tmp_path / "out")
    batch = [f"translate Georgian to English: {text}" for text in texts]
    found = model.generate(**tokenizer(batch, padding=True, return_tensors="pt"))
    theirs = [" ".join(each.split()) for each in tokenizer.batch_decode(found, True)]
    assert any(theirs)
    assert (
        mixlingual("summarize", "--raw", trained, stdin="\n".join(texts)).out.splitlines() == theirs
    )


def test_a_training_pair_that_is_in_the_test_set_teaches_nothing(public, words, tmp_path):
    leak = [(" ".join(words[:8]), "ჵჶჷ " + foreign(" ".join(words[:8])))]
    path = manifest(tmp_path, train=pairs(words) + leak, test=leak + pairs(words, 20))
    symbols = extend(open_checkpoint(public("t5")), Manifest.load(path)).task.vocabulary.symbols
    assert foreign("e") in symbols and "ჵ" not in "".join(symbols)


def test_a_model_that_spells_everything_stays_as_it_is(extended):
    assert extend(extended, Manifest.load(extended.path.with_name("corpora.yaml"))) is extended


def test_summaries_alone_bring_their_script(public, words, tmp_path):
    path, text = manifest(tmp_path, "summaries", train=pairs(words, 50)), pairs(words, 1)[0][1]
    vocabulary = extend(open_checkpoint(public("t5")), Manifest.load(path)).task.vocabulary
    assert vocabulary.decode(vocabulary.encode(text, "ka")) == text


@pytest.mark.parametrize(("family", "split"), [("marian", "train"), ("t5", "valid")])
def test_a_script_that_cannot_be_learnt_is_refused(public, words, tmp_path, family, split):
    path = manifest(tmp_path, **{split: pairs(words, 50)})
    with pytest.raises(InputError, match=r"Georgian tokens are unknown.*with training text"):
        extend(open_checkpoint(public(family)), Manifest.load(path))


sentences = st.lists(st.integers(0, 5), max_size=6).map(lambda ids: np.array(ids, int))


@given(st.lists(st.tuples(sentences, sentences.filter(len)), min_size=1, max_size=5))
def test_a_token_is_shared_out_at_most_once_and_within_its_pair(pairs):
    links = align(pairs, 6)
    met = {(a, b) for source, target in pairs for a in source for b in target}
    assert set(zip(links.sources, links.targets, strict=True)) == met
    tokens = np.bincount(np.concatenate([target for _, target in pairs]), minlength=6)
    assert (np.bincount(links.targets, links.counts, 6) <= tokens + 1e-9).all()
