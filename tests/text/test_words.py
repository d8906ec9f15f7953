import pytest

from fairseq_mixlingual.preparation.keys import fold
from fairseq_mixlingual.text.words import split_words


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("tur_Latn", "IŞIK İzmir I\u0307ki", "ışık izmir iki"),
        ("az", "BAKI İLƏ", "bakı ilə"),
        ("de", "IN İzmir, Donau\xaddampfer", "in izmir donaudampfer"),
        ("el", "ΦΩΣ φως", "φωσ φωσ"),
        ("fa", "می\u200cروم خانه\u200f", "میروم خانه"),
        ("ml", "അവന്\u200dറെ വീട്", "അവന്റെ വീട്"),
        ("ru", "один\u200bдва", "один два"),
        ("ukr", "М'ясо, м’ясо і мʼясо 'так'", "мясо мясо і мясо так"),
        ("he", 'דו"ח "חדש"', "דוח חדש"),
        ("ca", "col·legi", "collegi"),
        ("fr", "l’eau", "l eau"),
    ],
)
def test_case_and_word_edges_follow_the_language(lang, text, words):
    assert split_words(text, lang) == words.split()


def test_a_leak_is_found_in_turkish_capitals():
    assert fold("IŞIK İZMİR'DE") == fold("ışık İzmir'de") == fold("Işık izmirde")
    assert fold("KIZ") == fold("kız")
