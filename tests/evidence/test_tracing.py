import pytest
from documents import STORY
from hypothesis import given, settings
from hypothesis import strategies as st
from public_models import needs
from scripted import scripted

from fairseq_mixlingual.evidence.sources import LONGEST_SOURCE, SourceText
from fairseq_mixlingual.evidence.tracing import SMALL_ENCODER

TEXT = "\ufeff  " + "\r\n".join(STORY).replace("harbour bridge", "harbour\r\nbridge")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.sampled_from([*" \n\r\t.-。字e\u0301\x85\u2028", "word ", "Stop. ", "x" * 300]),
        max_size=40,
    )
)
def test_sentences_are_slices_that_hold_every_letter_in_order(parts):
    text = "".join(parts)
    sentences = SourceText(text, "en").sentences
    assert all(text[each.start : each.end] == each.text for each in sentences)
    assert all(len("".join(each.text.split())) <= LONGEST_SOURCE for each in sentences)
    held = "".join(each.text for each in sentences)
    assert list(filter(str.isalnum, held)) == list(filter(str.isalnum, text))


def sources_of(summary):
    assert all(TEXT[s.start : s.end] == s.text for each in summary.evidence for s in each.sources)
    return [
        [STORY.index(" ".join(s.text.strip("\ufeff").split())) for s in each.sources]
        for each in summary.evidence
    ]


def test_a_sentence_points_to_all_that_it_joins_and_an_invented_one_to_nothing():
    written = "A ferry will cross the river. Helen Brandt said work will start in May. Zebras sing."
    (summary,) = scripted("ms en en", written).details([TEXT], evidence=True)
    assert list(map(sorted, sources_of(summary))) == [[2], [1, 4], []]
    assert summary.evidence[0].supported is None and not summary.problems


def test_a_translation_is_traced_through_its_pivot_with_no_encoder():
    translations = {
        "Shop owners lost trade.": "Die Läden litten. Sie verloren viel Umsatz.",
        "Work will start in May.": "Die Arbeiten beginnen im Mai.",
    }
    (summary,) = scripted("ms en en", " ".join(translations)).details(
        [TEXT], "de", translator=scripted("mt en de", translations), evidence=True, encoder="/none"
    )
    assert " ".join(each.sentence for each in summary.evidence) == summary.text
    assert sources_of(summary) == [[3], [3], [1]]


@pytest.mark.slow
def test_an_encoder_finds_the_source_across_languages():
    needs(SMALL_ENCODER)
    model = scripted("cls en zh", "渡轮每20分钟过河一次。店主说他们失去了三分之一的生意。")
    (summary,) = model.details([TEXT], "zh", evidence=True)
    assert [found[0] for found in sources_of(summary)] == [2, 3]
