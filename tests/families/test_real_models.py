"""Published weights against transformers. They are downloaded once, into Hugging Face's cache."""

import pytest
import torch
from commands import mixlingual
from public_models import AWKWARD, generate, large, load, needs, transformers

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.families import family_of
from fairseq_mixlingual.importing import hub
from fairseq_mixlingual.runtime.context import DecoderContext
from fairseq_mixlingual.runtime.packed_decoder import PackedDecoder
from fairseq_mixlingual.vocabulary.framing import Frame

pytestmark = pytest.mark.slow

T5 = "google-t5/t5-small"
ARTICLES = [
    "The town council voted on Monday to rebuild the old harbour bridge, which has been closed "
    "since a storm cracked two of its piers last winter. Work will start in May and last about 18 "
    "months. Until then, a ferry will cross every 20 minutes. Shop owners said they had lost a "
    "third of their trade.",
    "Researchers have found that honeybees sleep more after a day of learning new routes.",
]


@pytest.mark.parametrize(
    ("model", "prefix"),
    [
        (T5, "summarize: "),
        pytest.param("google/flan-t5-small", "summarize: ", marks=large),
        pytest.param("facebook/bart-large-cnn", "", marks=large),
    ],
)
def test_ids_and_summaries_are_those_of_transformers(model, prefix):
    needs(model)
    summarizer, tokenizer = (
        Summarizer.load(model),
        transformers.AutoTokenizer.from_pretrained(model),
    )
    vocabulary = summarizer._model.engine.task.vocabulary
    for text in AWKWARD:
        assert (
            vocabulary.encode(text, "en").tolist()
            == tokenizer(text, add_special_tokens=False)["input_ids"]
        )
    if not prefix:  # its own beam, lengths, penalty and blocking
        assert summarizer.summarize(ARTICLES, raw=True) == generate(model, ARTICLES)
    for beam in (1, 4) if prefix else ():
        expected = generate(model, ARTICLES, prefix, num_beams=beam, max_new_tokens=30)
        assert summarizer.summarize(ARTICLES, beam=beam, max_len=30, raw=True) == expected


@pytest.mark.usefixtures("uncached")
@torch.no_grad()
def test_t5s_logits_are_those_of_transformers():
    needs(T5)
    tokenizer, theirs = load(T5)
    batch = tokenizer(
        [f"summarize: {text}" for text in ARTICLES], padding=True, return_tensors="pt"
    )
    previous, engine = torch.tensor([[0, 37, 1511, 6098]] * 2), Summarizer.load(T5)._model.engine
    expected = theirs(**batch, decoder_input_ids=previous).logits
    states, packing = engine.model.states(batch["input_ids"], previous)
    torch.testing.assert_close(packing.unpack(states) @ engine.model.embedding.T, expected)

    frame = Frame([], [], previous[0].tolist())  # and a step at a time, as the search runs it
    job = DecoderContext(engine.task.vocabulary, None, frame, slice(None), engine.kernels)
    decoder = family_of("t5").decoder(engine.model, batch["input_ids"], job)
    assert isinstance(decoder, PackedDecoder)
    torch.testing.assert_close(decoder.logits()[:, 0], expected[:, -1], atol=1e-3, rtol=0)


def test_a_cached_revision_summarizes_in_german_offline(monkeypatch):
    needs(T5)
    english = Summarizer.load(T5).summarize(ARTICLES[1:], raw=True)
    revision = hub.read_origin(T5)["revision"]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    flags = ["--revision", revision, "--translator", T5, "-t", "de", "--quiet"]
    german = mixlingual("summarize", "--raw", T5, *flags, stdin=ARTICLES[1])
    expected = generate(T5, english, "translate English to German: ", max_new_tokens=200)
    assert german.out.splitlines() == expected and not german.err


def test_t5_gains_chinese_with_its_own_punctuation(corpus, tmp_path):
    needs(T5)
    mixlingual("prepare", corpus / "corpora.yaml", tmp_path, "--vocabulary", T5)
    texts = mixlingual("decode", tmp_path, "summaries/zh-en", "test", "source").out
    assert texts == (corpus / "synthetic.zh-en.test.source").read_text() and "，" in texts
