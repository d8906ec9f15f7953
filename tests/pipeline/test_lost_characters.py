import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import Scripted

from fairseq_mixlingual.pipeline.lost_characters import LostCharacters
from fairseq_mixlingual.pipeline.text_model import Step

LACKS = "ÄÖÀÉŁźíñãřøœ−µ<≤{}~¥北京"


def restored(source, output, route="ms en en"):
    """In `output`, a question mark before a letter, digit or space stands for a gap."""
    model = Scripted(route, None, lacks=LACKS)
    return LostCharacters(source, Step(model, model.routes[0])).restore(
        output.replace("?", "\ufffd")
    )


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Dvořák lived in Łódź.", "Dvo?ák was in ?ód?.", "Dvořák was in Łódź."),
        ("Dvořák lived in Tromsø.", "dvoák was in Troms.", "Dvořák was in Tromsø."),
        ("Señora Muñoz spoke.", "Munoz spoke.", "Muñoz spoke."),
        ("Keep it at −5 °C, not at 7 °C.", "Keep it at 5 °C.", "Keep it at −5 °C."),
        ("It is −4.5 at night.", "It is ?4,5 or minus 4.5.", "It is −4.5 or minus 4.5."),
        ("It is 8 by day and −8 at night.", "8 by day, 8 at night.", "8 by day, −8 at night."),
        ("Take 20 µg, never 5 g.", "Take 20 g, never 5 g.", "Take 20 µg, never 5 g."),
        ("Take 20 µg daily.", "Take 20 mg daily.", "Take 20 µg daily."),
        ("Use ≤ 3 drops or < 9 ml.", "Use ? 9 ml or 3 drops.", "Use < 9 ml or ≤ 3 drops."),
        ("Dear {user}, it costs ¥900.", "Dear ?user?, pay ?900.", "Dear {user}, pay ¥900."),
        ("Ça is a word.", "It is a word.", "It is a word."),
        ("It rained.", "It ? rained.", "It \ufffd rained."),
    ],
)
def test_a_word_gets_the_spelling_of_the_source(source, output, expected):
    assert restored(source, output) == expected


@pytest.mark.parametrize(
    ("lang", "source", "output", "expected"),
    [
        ("de", "Changes in Egypt", "?nderungen in ?gypten", "Änderungen in Ägypten"),
        (
            "de",
            "An oil pipeline and an oil baron",
            "Eine ?lleitung, ein ?lbaron",
            "Eine Ölleitung, ein Ölbaron",
        ),
        ("de", "The mayor of Logroño", "Logro?os Bürgermeister", "Logroños Bürgermeister"),
        ("de", "If a < b and b ≤ c", "Wenn a ? b und b ? c", "Wenn a < b und b ≤ c"),
        ("de", "The word 北 is short.", "Das Wort ? ist kurz.", "Das Wort 北 ist kurz."),
        (
            "fr",
            "Her sister is in the States.",
            "Sa s?ur est aux ?tats-Unis.",
            "Sa sœur est aux États-Unis.",
        ),
        ("fr", "At noon, it rains.", "? midi, il pleut.", "À midi, il pleut."),
        ("de", "It rained.", "Es regnete ?xqzv.", "Es regnete \ufffdxqzv."),
    ],
)
def test_a_translations_own_word_gets_the_letter_that_makes_a_word(lang, source, output, expected):
    assert restored(source, output, f"mt en {lang}") == expected


@given(
    st.lists(
        st.sampled_from(["Muñoz", "−5", "5", "µg", "≤ 3", "{x}", "São", "in", "~", "ml"]),
        min_size=1,
        max_size=8,
    )
)
def test_a_copy_of_the_source_comes_back_whole(words):
    source = " ".join(words)
    as_read = "".join("?" if each in LACKS else each for each in source)
    assert restored(source, as_read, "mt en de") == source
