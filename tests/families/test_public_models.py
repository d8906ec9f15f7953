"""Public models against transformers itself."""

import json
import shutil
from functools import cache

import numpy as np
import pytest
import torch
from commands import mixlingual
from hypothesis import given, settings
from hypothesis import strategies as st
from public_models import AWKWARD, FAMILIES, TELLING, generate, load

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.families import load_network
from fairseq_mixlingual.importing.opening import open_checkpoint
from fairseq_mixlingual.models.padding import pad_sources
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.vocabulary.framing import Route, framing_of

ROUTE = {"objective": "mt", "source_lang": "en", "target_lang": "zh"}
checkpoint_of, loaded = cache(open_checkpoint), cache(load)


@pytest.fixture(scope="module")
def texts(corpus):
    lines = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()
    return [line[: 12 + 7 * number].strip() for number, line in enumerate(lines[:8])]


def framed(vocabulary, texts, route):
    frame = framing_of(vocabulary)(route)
    sources = [vocabulary.encode(text, route.source) for text in texts]
    return pad_sources(sources, [frame] * len(texts), vocabulary.pad), frame


@pytest.mark.parametrize("family", FAMILIES)
def test_ids_and_logits_are_those_of_transformers(public, texts, family):
    checkpoint, (tokenizer, theirs) = checkpoint_of(public(family)), load(public(family))
    told, texts = TELLING[family], texts + AWKWARD
    if "src_lang" in told:
        tokenizer.src_lang = told["src_lang"]
    batch = tokenizer(
        [told.get("prefix", "") + t for t in texts], padding=True, return_tensors="pt"
    )
    sources, frame = framed(checkpoint.task.vocabulary, texts, Route("mt", "en", "zh"))
    assert sources.tolist() == batch["input_ids"].tolist()
    assert frame.prefix == told.get("prefix", "")

    previous = torch.tensor([[*frame.prompt, 20, 30, 40]] * len(texts))
    ours = load_network(checkpoint)
    states, packing = ours.states(sources, previous)
    logits = torch.nn.functional.linear(packing.unpack(states), ours.embedding, ours.output_bias)
    torch.testing.assert_close(logits, theirs(**batch, decoder_input_ids=previous).logits)


@pytest.mark.parametrize("family", FAMILIES)
def test_greedy_and_beam_outputs_are_those_of_transformers(public, texts, family):
    summarizer = Summarizer.load(public(family))
    for beam in (1, 4):
        expected = generate(public(family), texts, **TELLING[family], num_beams=beam)
        assert summarizer.summarize(texts, **ROUTE, beam=beam, raw=True) == expected
        assert len(set(expected)) > 1


@pytest.mark.parametrize("family", ["flan-t5", "bart", "nllb", "marian"])
@pytest.mark.parametrize("seed", range(4))
def test_a_models_own_generation_settings_are_its_defaults(public, texts, tmp_path, family, seed):
    rng = np.random.default_rng([seed, len(family)])
    choices = {
        "num_beams": [1, 2, 3, 5],
        "length_penalty": [0.0, 0.6, 1.0, 2.0],
        "early_stopping": [True, False, "never"],
        "no_repeat_ngram_size": [0, 1, 2, 3],
        "repetition_penalty": [1.0, 1.0, 1.4],
        "min_length": [0, 3, 7],
        "max_new_tokens": [None, 9, 20],
        "suppress_tokens": [None, list(range(10, 200, 3))],
    }
    path = shutil.copytree(public(family), tmp_path / "model") / "generation_config.json"
    own = {name: values[rng.integers(len(values))] for name, values in choices.items()}
    path.write_text(json.dumps(json.loads(path.read_text()) | own | {"_from_model_config": False}))

    expected = generate(path.parent, texts, **TELLING[family])
    assert Summarizer.load(path.parent).summarize(texts, **ROUTE, raw=True) == expected, own


@pytest.mark.parametrize("family", ["t5", "bart", "mbart50", "m2m100", "nllb", "marian"])
@settings(max_examples=25)
@given(st.text("ab S.'4é销ー🙂\t\n\u00a0\u2581", min_size=1).filter(str.strip))
def test_any_line_has_the_tokenizers_ids(public, family, text):
    vocabulary, (tokenizer, _) = (
        checkpoint_of(public(family)).task.vocabulary,
        loaded(public(family)),
    )
    ids = vocabulary.encode(text, "en").tolist()
    assert ids == tokenizer(text, add_special_tokens=False)["input_ids"]
    assert vocabulary.decode(ids).split() == tokenizer.decode(ids, skip_special_tokens=True).split()


@pytest.mark.parametrize("family", FAMILIES)
def test_typed_control_symbols_are_text(public, family):
    vocabulary = checkpoint_of(public(family)).task.vocabulary
    typed = ">>fra<< a</s> <pad> <s> <mask><extra_id_0> en_XX __en__ zho_Hans \0 </s> \0"
    ids = vocabulary.encode(typed, "en")
    assert len(ids) > 10 and (vocabulary.is_text[ids] | (ids == vocabulary.unk)).all()


def test_marian_splits_its_target_language_with_its_second_model(public):
    vocabulary, (tokenizer, _) = (
        checkpoint_of(public("marian")).task.vocabulary,
        load(public("marian")),
    )
    expected = tokenizer(text_target="销售额增长了", add_special_tokens=False)["input_ids"]
    assert vocabulary.encode("销售额增长了", "zho_Hans").tolist() == expected


@pytest.mark.parametrize("family", ["mbart50", "m2m100", "nllb"])
def test_any_spelling_of_a_language_finds_the_models_code(public, texts, family):
    summarizer = Summarizer.load(public(family))
    expected = generate(public(family), texts, **TELLING[family])
    for source, target in [("en", "zh"), ("eng_Latn", "zh-Hans"), ("en_XX", "zho")]:
        assert summarizer.summarize(texts, target, source_lang=source, raw=True) == expected
    with pytest.raises(InputError, match="with `source_lang`"):
        summarizer.summarize(texts, "zh", raw=True)
    for lang in ("tlh", "de_Cyrl"):
        with pytest.raises(InputError, match="cannot translate English into"):
            summarizer.summarize(texts, lang, source_lang="en", raw=True)


def test_a_summarizer_and_a_translator_chain_in_either_order(public):
    bart, marian = (Summarizer.load(public(family)) for family in ("bart", "marian"))
    articles = ["Sales grew in Lima. Rivals are watching.", "", "Oslo ordered 58 buses."]

    def translated(texts):
        split = [split_sentences(text, "en") for text in texts]
        return [join_sentences(marian.summarize(each, raw=True), "zh") for each in split]

    assert bart.summarize(articles, translator=marian, raw=True) == translated(
        bart.summarize(articles, raw=True)
    )
    first = bart.summarize(articles, translator=marian, translate_first=True, raw=True)
    assert (
        first == bart.summarize(translated(articles), "zh", objective="ms", raw=True) and first[0]
    )


def test_the_pipeline_baselines_take_public_models(public):
    article, bart, marian = (
        "Sales grew in Lima. Rivals are watching.",
        public("bart"),
        public("marian"),
    )
    flags = [
        "--raw",
        "--checkpoint",
        bart,
        "--translator",
        marian,
        "--source-lang",
        "en",
        "--target-lang",
        "zh",
    ]
    expected = Summarizer.load(bart).summarize(
        [article], translator=Summarizer.load(marian), raw=True
    )
    assert mixlingual("baseline", "tltran", *flags, stdin=article).out.splitlines() == expected


def test_a_public_model_summarizes_unless_told_otherwise(public, texts):
    assert Summarizer.load(public("bart")).summarize(["", *texts], raw=True) == [
        "",
        *generate(public("bart"), texts),
    ]
    t5 = Summarizer.load(public("t5"))
    assert t5.summarize(texts, raw=True) == generate(public("t5"), texts, "summarize: ")
    assert t5.summarize(texts, "fra", raw=True) == generate(
        public("t5"), texts, "translate English to French: "
    )
