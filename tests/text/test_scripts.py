import pytest

from fairseq_mixlingual.text.scripts import fits_language


@pytest.mark.parametrize(
    ("text", "lang", "fits"),
    [
        ("Größe der Straße", "de_DE", True),
        ("The mayor of 北京 spoke today", "en", True),
        ("基于 Large Language Model 的 RAG 系统", "zh", True),
        ("臺北今天下雨", "zh_TW", True),
        ("東京でコーヒーを飲む", "ja", True),
        ("Вышел новый iPhone", "ru", True),
        ("आज बारिश हुई", "hi", True),
        ("aaj baarish hui", "hi_Latn", True),
        ("วันนี้ฝนตก", "th", True),
        ("北京今天下雨", "en", False),
        ("基于 Large Language Model 的 RAG 系统", "en", False),
        ("It rained in 北京 for the whole of the last week", "zh", False),
        ("これはとてもおいしいです", "zh", False),
        ("Сегодня дождь", "en", False),
        ("It rained all day", "jpn_Jpan", False),
        ("It rained all day", "tha", False),
        ("오늘 비가 왔다", "kor_Hang", True),
        ("Pada kiša", "srp_Cyrl", False),
        ("Pada kiša", "sr", True),
        ("落雨喇", "yue_Hant", True),
        ("Det regner", "nob", True),
        ("It rained", "en_news", True),
        ("12:30 !", "en", None),
        ("Some words", "xx", None),
    ],
)
def test_a_text_fits_the_languages_of_its_script(text, lang, fits):
    assert fits_language(text, lang) is fits
