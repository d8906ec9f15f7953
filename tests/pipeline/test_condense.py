"""Long documents, read to their end."""

import json
import re

import pytest
from commands import mixlingual
from hypothesis import given
from hypothesis import strategies as st
from scripted import scripted

from fairseq_mixlingual import InputError, Summarizer
from fairseq_mixlingual.pipeline.condense import Condenser
from fairseq_mixlingual.pipeline.opening import open_model
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.vocabulary.framing import Route

WORDS = ["Sales", "grew", "in", "Lima", ". ", ".\n\n", "\n", "销售额增长了", "。", "x" * 70]


@pytest.fixture(scope="module")
def lines(corpus):
    return (corpus / "synthetic.en-zh.train.source").read_text().splitlines()[:60]


@pytest.fixture(scope="module")
def step(pretrained):
    return Step(open_model(pretrained), Route("ms", "en", "en"))


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=80), st.integers(8, 60))
def test_parts_hold_the_whole_text_in_order_and_what_is_chosen_fits(step, words, room):
    text, condense = " ".join(words), Condenser(step, room)
    parts = [" ".join(sentence.text for sentence in part) for part in condense.parts(text)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(step.model.size(each, "en") <= room for each in [*parts, condense(text)])
    assert bool(condense(text).strip()) == bool(text.strip())


def test_wrapped_lines_change_nothing(step, lines):
    condense, text = Condenser(step, 60), "\n\n".join(lines)
    assert condense(text) == condense(text.replace(" in ", "\r\nin "))


@pytest.mark.parametrize("place", [0, 30, 60])
def test_the_subject_is_found_anywhere_and_sentences_keep_their_order(step, place):
    sentences = [f"Item {n} is {n * 7919}." for n in range(100, 160)]
    subject = [
        f"Redleaf gave computers to schools in {city}." for city in ("Lima", "Oslo", "Cairo")
    ]
    sentences[place:place] = subject
    found = re.findall(r"\S.*?\.", Condenser(step, 60)(" ".join(sentences)))
    assert found == [each for each in sentences if each in found] and set(found) & set(subject)


@pytest.mark.parametrize("length", [3, 30, 300])
def test_the_first_sentence_says_what_a_text_is_about_and_is_always_read(step, lines, length):
    first = "Quux is a tool."
    assert Condenser(step, 30)(" ".join([first, *(lines * 5)[:length]])).startswith(first)


@pytest.mark.parametrize("name", ["pretrained", "finetuned", "unilm"])
def test_documents_with_the_same_opening_get_different_summaries(request, name):
    model = Summarizer.load(request.getfixturevalue(name))
    route = {"objective": "ms", "target_lang": "en"} if name == "pretrained" else {}
    opening = "Its shares barely moved. More details are expected on Tuesday. " * 4
    endings = (
        "Redleaf gave 20 computers to schools in Seoul.",
        "Moonbay opened 25 new stores in Oslo.",
    )
    documents = [f"{opening}\n\n{end} {end.replace('.', ' on Monday.')}" for end in endings]
    options = {**route, "source_lang": "en", "max_source_len": 32, "raw": True}
    assert len(set(model.summarize(documents, **options))) == 1
    assert len(set(model.summarize(documents, **options, long="condense"))) == 2


def test_by_default_a_long_text_is_condensed_and_each_speaker_keeps_their_words():
    turns = [
        f"{name}: Hello. Well, item {n} of {name} is due."
        for n in range(40)
        for name in ("Ana", "Bo")
    ]
    model = scripted("ms en en", "The items are due.")
    model._model.max_input_length = lambda *_: 60
    model.summarize(["\n".join(turns)])
    lines = model._model.prompts[0].text.splitlines()
    assert len(lines) > 2 and all(re.match("(Ana|Bo): ", line) for line in lines)
    said = [(line.split(":")[0], name) for line in lines for name in re.findall(r"of (\w+)", line)]
    assert said and all(speaker == name for speaker, name in said)


def test_each_file_is_a_document_and_its_record_names_it(public, lines, tmp_path):
    for name, part in {"b.txt": lines[:20], "a.txt": lines[20:22], "c.txt": []}.items():
        (tmp_path / name).write_text("\n".join(part))
    flags = ["--input", tmp_path / "*.txt", "--whole-files", "--max-source-len", 100]
    flags += ["--output-format", "jsonl", "--max-len", 8, "--raw"]
    cut = mixlingual("summarize", public("bart"), *flags)
    assert "1 of 3 texts are longer than the model reads, and were truncated" in cut.err
    result = mixlingual("summarize", public("bart"), *flags, "--long", "condense")
    records = list(map(json.loads, result.out.splitlines()))
    assert [each["file"] for each in records] == [str(tmp_path / f"{n}.txt") for n in "abc"]
    assert [bool(each["summary"]) for each in records] == [True, True, False]
    assert "condensed" in result.err and "truncated" not in result.err


def test_a_translation_is_not_condensed(pretrained):
    with pytest.raises(InputError, match="is for summaries"):
        Summarizer.load(pretrained).summarize(["a"], "zh", objective="mt", long="condense")


def test_a_news_model_gets_the_key_points_of_a_talk_but_the_opening_of_a_paper():
    greeting = [f"Hi, good to see you all in room {name}." for name in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    chatter = [f"Well, {a} told {b} so, I think." for a in "abcdefghijklm" for b in "nopqrstuvwxyz"]
    terms = ["revenue", "margins", "dividend", "turbines", "exports", "salaries", "licences"]
    points = [
        f"Our {term} rose {n} percent, and so did {terms[n - 1]}." for n, term in enumerate(terms)
    ]
    model = scripted("ms en en", "It rose.")
    model._model.is_published, model._model.max_input_length = True, lambda *_: 512

    def given(sentences):
        model.summarize([" ".join(sentences)])
        return model._model.prompts[-1].text

    talk = given([*greeting, *chatter[:90], *points, *chatter[90:]])
    assert " ".join(points) in talk and len(talk.split()) <= 400
    news = [each.replace("I think", "he said") for each in chatter]
    assert given([*greeting, *news, *points]).startswith(" ".join(greeting[:9]))
    assert given([*points, *greeting, *chatter]).startswith(" ".join([*points, *greeting[:9]]))


def test_a_model_with_a_long_context_reads_the_whole_text(lines):
    model, text = scripted("ms en en", "Sales grew."), " ".join(lines * 4)
    model._model.is_published, model._model.max_input_length = True, lambda *_: 16_384
    model.summarize([text])
    assert model._model.prompts[0].text == text and len(text.split()) > 2048
