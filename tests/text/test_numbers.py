import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from fairseq_mixlingual.text.numbers import SourceNumbers


def lacking(source, output):
    """Each text starts with its language, as in "de: zwei"."""
    (source_lang, source), (lang, output) = source.split(": ", 1), output.split(": ", 1)
    return SourceNumbers(source, source_lang).lacks(output, lang)


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("en: Shares fell 4.2 percent.", "de: Die Aktie fiel um 4,2 Prozent."),
        ("en: Two piers cracked.", "fr: 2 piles ont cédé."),
        ("en: 2 piers cracked.", "ru: Треснули две опоры."),
        ("zh: 共有300万人参加。", "en: 3 million people came, or 3,000,000."),
        ("en: It cost $1.5bn.", "zh: 耗资15亿美元。"),
        ("en: It cost $1.5bn.", "de: Es kostete 1,5 Mrd. Dollar."),
        ("zh: 约3万5千人，两千三百零五辆车", "en: 35,000 people and 2305 cars"),
        ("zh: 二零一七年，6000多万人，比分5：0", "en: In 2017, 60 million saw it end 5-0."),
        ("en: half a billion, for billions of years", "zh: 5亿，几十亿年"),
        ("en: 12,500.75 tonnes", "de: 12.500,75 Tonnen"),
        ("en: 12,500 tonnes", "fr: 12\u202f500 tonnes"),
        ("en: two hundred and fifty thousand homes", "es: 250.000 viviendas"),
        ("de: zweihundertfünfzig Gäste", "en: 250 guests"),
        ("de: eine zweistündige Fahrt", "en: a two-hour ride"),
        ("fr: quatre-vingt-dix jours", "en: ninety days"),
        ("es: dos mil millones", "en: 2 billion"),
        ("ru: 5 млн рублей", "en: five million roubles"),
        ("en: from 3 to 4 million", "de: von 3 Millionen auf 4 Millionen"),
        ("en: in the 2018-19 season", "en: in 2019"),
        ("en: at 3:30 p.m.", "de: um 15.30 Uhr"),
        ("de: um 20 Uhr", "en: at 8pm"),
        ("en: in the 1990s", "de: in den 90er Jahren"),
        ("en: on 3 May 2019", "zh: 2019年5月3日"),
        ("en: on the third of May, 2019", "de: am 3.5.2019"),
        ("en: Both sides waited two decades.", "fr: Les deux camps ont attendu vingt ans."),
        ("en: It has 80 m².", "fr: Il fait 80 m2."),
        ("en: It rained.", "en: One of millions of drops fell first, on the tennis court."),
        ("en: It is new.", "fr: Il est neuf."),
        ("en: Samsung is very good on Tuesday", "zh: 三星周二十分出色"),
        ("de: Die Five Eyes tagen.", "en: The Five Eyes meet."),
        ("ar: ٤٢ طالبا", "en: 42 students"),
        ("xh: abantu abathathu", "en: three people"),
    ],
)
def test_one_number_in_two_spellings_is_not_invented(source, output):
    assert lacking(source, output) == []


@pytest.mark.parametrize(
    ("source", "output", "invented"),
    [
        ("en: Shares fell 4.2 percent.", "en: They fell 4 percent, to $2.", ["4", "2"]),
        ("en: Shares fell 4.2 percent.", "de: Sie fielen um 42 Prozent.", ["42"]),
        ("en: It took 18 months.", "en: It took 8 months, or eighty.", ["8", "eighty"]),
        ("en: It cost two billion euros.", "de: zwei Billionen Euro", ["zwei billionen"]),
        ("zh: 共有300万人参加。", "en: 300 million people came.", ["300 million"]),
        ("en: 3 million people", "zh: 3万人，其中五名学生", ["3万", "五"]),
        ("en: It opens in May.", "zh: 6月开放", ["6"]),
        ("en: They play tennis.", "fr: Ils sont dix.", ["dix"]),
        ("en: GPT-4 is out.", "en: GPT-3 is out.", ["3"]),
        ("xh: abantu abathathu", "en: 2,300 people", ["2,300"]),
    ],
)
def test_a_number_that_the_source_lacks_is_named(source, output, invented):
    assert lacking(source, output) == invented


@pytest.mark.parametrize("lang", ["en", "de", "fr", "es", "ru", "zh"])
@given(st.integers(2, 999) | st.integers(2, 999).map(lambda n: n * 1000) | st.integers(2, 10**7))
def test_a_number_in_words_has_the_value_of_its_digits(lang, number):
    words = RbnfEngine.for_language(lang).format_number(number).text
    assert SourceNumbers(words, lang).lacks(str(number), lang) == []
    assert SourceNumbers(words, lang).lacks(str(10**8 + number), lang) == [str(10**8 + number)]


@given(st.text("0123456789.,: -万千pmk½") | st.text(), st.sampled_from(["en", "de", "zh", "src"]))
def test_a_text_has_its_own_numbers(text, lang):
    assert SourceNumbers(text, lang).lacks(text, lang) == []
