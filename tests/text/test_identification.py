import pytest

from fairseq_mixlingual.text.identification import identify, other_language, wrong_language

SENTENCES = {
    "en": "The night train to the coast will not run this week.",
    "de": "Der Nachtzug an die Küste fährt in dieser Woche nicht.",
    "fr": "Le train de nuit pour la côte ne circulera pas cette semaine.",
    "es": "El tren nocturno a la costa no circulará esta semana.",
    "ru": "Ночной поезд к морю на этой неделе ходить не будет.",
    "zh": "本周开往海边的夜间列车停运。",
    "ja": "今週は海岸行きの夜行列車が運休します。",
}


@pytest.mark.parametrize("lang", SENTENCES)
def test_a_sentence_is_in_its_own_language_and_surely_in_no_other(lang):
    assert identify(SENTENCES[lang]) == lang
    found = {named: other_language(SENTENCES[lang], named) for named in SENTENCES}
    assert found == {named: None if named == lang else lang for named in SENTENCES}


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("OK", "de"),
        ("Maria Rossi, Anna Schmidt", "en"),
        ("Her sister met Antonín Dvořák in Łódź.", "en"),
        ("2024 🎉", "zh"),
        ("基于 Transformer 和 Reinforcement Learning 的方法研究", "zh_Hans"),
        (SENTENCES["de"], "src"),
        ("yah raat ki gaadi is hafte nahin chalegi", "hi_Latn"),
    ],
)
def test_in_doubt_the_named_language_stands(text, lang):
    assert other_language(text, lang) is None


def test_a_choice_keeps_the_spelling_of_its_codes():
    assert identify(SENTENCES["fr"], ["eng_Latn", "fra_Latn", "zho_Hans"]) == "fra_Latn"


def test_a_cover_page_in_another_language_does_not_decide():
    assert identify(" ".join([SENTENCES["en"]] * 20 + [SENTENCES["de"]] * 200)) == "de"


def test_outputs_in_another_language_or_script_are_counted():
    texts = ["Zeigt die Dateien an", "Shows all of the files", "", "2024", "显示文件"]
    assert wrong_language(texts, "de") == {1, 4}
    assert wrong_language(["关于 BERT 的研究", "A study of BERT"], "zh") == {1}
    assert wrong_language(["text"], "tgt") is None
