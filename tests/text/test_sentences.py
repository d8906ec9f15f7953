import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_mixlingual.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("lang", "marked"),
    [
        ("en", "Dr. J. R. Lee joined the U.S. Navy.| It paid 3.5 dollars, e.g. Mondays.| Why?"),
        (
            "en",
            'She said "Stop."| "Why?" he asked.| (Nobody knew.)| See Fig. 2 of Li et al. (2019).',
        ),
        ("en", "1. Mix the flour.| It was 1990.| Then it rained"),
        ("en", "A heading|\nIts text."),
        ("de", "Am 3. Mai kam z. B. Anna.| „Warum?“| Sie blieb bis 1990.| Dann ging sie."),
        ("ru", "Пришёл А. С. Иванов.| Шёл дождь."),
        ("zh", "他说：“下雨了。”|真的吗？！|气温是3.5度。|好!|走吧"),
        ("zh", '他说："下雨了。"|她笑了。|"走吧。"'),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(lang, marked):
    assert split_sentences(marked.replace("|", ""), lang) == [s.strip() for s in marked.split("|")]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text('Aa1 .!"”(。中\n'))
def test_splitting_loses_nothing_but_white_space(text):
    sentences = split_sentences(text, "en")
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
