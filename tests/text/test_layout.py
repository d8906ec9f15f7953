import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_mixlingual.text.layout import as_running_text, unwrap

PARAGRAPHS = [
    "The night train to Porto will not run in March, the operator said on Friday. Dr. Silva, who "
    "heads the Lisbon depot, blamed a shortage of wheels. Buses will leave at 10 p.m. instead.",
    "Der Nachtzug nach Wien fällt im März aus, teilte die Bahn am Freitag mit. Frau Huber nannte "
    "als Grund einen Mangel an Rädern. Ab dem 20. Mai fahren Busse.",
]


@given(st.sampled_from(PARAGRAPHS), st.integers(30, 100), st.sampled_from(["\n", " \r\n", "\r"]))
def test_wrapping_changes_nothing(paragraph, width, line_end):
    assert unwrap(line_end.join(textwrap.wrap(paragraph, width)) + line_end) == paragraph


def test_wrapped_chinese_gains_no_spaces():
    text = "本周开往海边的夜间列车停运，铁路公司周五表示。乘客可以改乘晚上十点出发的大巴。"
    assert unwrap("\n".join(textwrap.wrap(text, 20))) == text


@pytest.mark.parametrize(
    "text",
    [
        "Anna: are you coming\nBen: no, I have to work until late tonight\nAnna: pity",
        "#Person1#: Hello.\n#Person2#: Good morning.",
        "张三：你好\n李四：早上好",
        "We need\n- eggs\n- a bag of flour",
        "Steps\n1. Mix the flour with the water\n2. Bake it",
        "Train stops\nThe night train to Porto will not run in March, the operator said.",
        "Night train to Porto stops in March\nLisbon depot runs short of new wheels",
    ],
)
def test_turns_items_and_headings_stay_apart(text):
    assert unwrap(text) == text


def test_a_wrapped_turn_is_joined():
    assert (
        unwrap("Anna: I will take\nthe bus.\n\nBen: Good.")
        == "Anna: I will take the bus.\nBen: Good."
    )


def test_a_model_reads_paragraphs_as_it_reads_one_line():
    assert as_running_text(unwrap("\n\n".join(PARAGRAPHS))) == " ".join(PARAGRAPHS)
    assert as_running_text("Anna: Come.\nBen: No.") == "Anna: Come.\nBen: No."


@given(st.text("aB1.:- \n\r，中") | st.text())
def test_nothing_but_white_space_is_lost(text):
    assert "".join(as_running_text(unwrap(text)).split()) == "".join(text.split())
