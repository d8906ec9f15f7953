"""What Python hands in is read as a file's text is, or refused with an InputError."""

import unicodedata

import pyarrow
import pytest
from scripted import scripted

from fairseq_mixlingual import InputError, Summarizer

TEXT = "Die Fähre fährt ab Montag wieder über den Fluss. Sie lag eine Woche lang still."


def first_sentence():
    return scripted("ms de de", lambda text, _: text[: text.index(".") + 1])


@pytest.mark.parametrize(
    "text",
    [
        f"{TEXT}\n",
        f"\ufeff  {TEXT}\r\n\r\n",
        TEXT.replace("wieder ", "wieder\n").replace(". ", ".\n\n"),
        unicodedata.normalize("NFD", TEXT),
        TEXT.replace("Montag", "Mon\xadtag"),
    ],
)
def test_the_model_reads_the_same_text_however_it_was_saved(text):
    model = first_sentence()
    model.summarize([text])
    assert [prompt.text for prompt in model._model.prompts] == [TEXT]


@pytest.mark.parametrize(
    "make", [pyarrow.array, lambda texts: pyarrow.chunked_array([texts]), iter]
)
def test_a_column_of_texts_is_taken(make):
    assert first_sentence().summarize(make([TEXT])) == first_sentence().summarize([TEXT])


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ({"text": [TEXT]}, {}, "is a dict; pass the column"),
        (pyarrow.table({"text": [TEXT]}), {}, "is a Table; pass the column"),
        (pyarrow.array([TEXT, None]), {}, r"texts\[1\] is a NoneType"),
        ([TEXT, "a \udc00"], {}, r"texts\[1\]: .*half of a character"),
        ([TEXT], {"glossary": "missing.tsv"}, "missing.tsv: No such file"),
        ([TEXT], {"glossary": {"Fähre": 3}}, "must be a string"),
        ([TEXT], {"translator": "missing.pt"}, "missing.pt"),
        ([TEXT], {"translator": 3}, "translator must be"),
        ([TEXT], {"max_words": "10"}, "max_words must be a whole number, not '10'"),
        ([TEXT], {"beam": 2.5}, "beam must be a whole number"),
        ([TEXT], {"batch_size": "4"}, "batch_size must be a whole number"),
        ([TEXT], {"source_lang": 7}, "source_lang must be a string"),
        ([TEXT], {"require": "\ud800"}, "half of a character"),
        ([TEXT], {"beams": 2}, "unknown setting 'beams'"),
    ],
)
def test_a_wrong_argument_is_an_input_error(texts, options, message):
    with pytest.raises(InputError, match=message):
        first_sentence().summarize(texts, **options)


def test_a_length_that_equals_the_default_still_counts_as_asked_for(public):
    model, texts = Summarizer.load(public("bart")), ["Sales grew 40 percent for Moonbay in Lima."]
    for length in (199, 200):
        with pytest.raises(InputError, match=f"position table has room .* not {length}"):
            model.summarize(texts, max_len=length, raw=True)
