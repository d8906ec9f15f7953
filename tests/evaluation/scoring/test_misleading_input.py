"""Input that would give a believable but wrong score."""

import json
import unicodedata

import pytest
from commands import mixlingual

from fairseq_mixlingual import InputError, score

FRENCH = [
    "Le théâtre a été fermé après une répétition générale très agitée.",
    "Les élèves préfèrent le café à côté de l'école depuis cet été.",
]
ROWS = [
    {"gold": ["Sales grew in Lima.", "Lima bought more."], "mine": "Lima bought more."},
    {"gold": ["Oslo opened a store."], "mine": "A store opened."},
]


@pytest.fixture
def columns(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return ["--ref", path, "--hyp", path, "--lang", "en", "--ref-field", "gold", "--hyp-field"]


@pytest.mark.parametrize(("lists", "form"), [("alternatives", list), ("sentences", "\n".join)])
def test_a_list_of_references_means_what_the_user_says(columns, lists, form):
    found = mixlingual("score", *columns, "mine", "--ref-lists", lists, "--json").out
    expected = score([row["mine"] for row in ROWS], [form(row["gold"]) for row in ROWS], "en")
    assert json.loads(found) == expected


@pytest.mark.parametrize("command", ["score", "report"])
def test_lists_and_one_column_on_both_sides_are_refused(columns, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    error = mixlingual(command, *columns, "mine", check=False).error
    assert "record 1 is a list" in error and "--ref-lists alternatives" in error
    assert (
        "both the reference and the output"
        in mixlingual(command, *columns, "Gold", check=False).error
    )


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("fr", FRENCH),
        ("ko", ["서울에서 새 가게가 오늘 문을 열었다"]),
        ("en", ["A café in Málaga, by the sea."]),
    ],
)
def test_unicodes_normal_forms_score_alike(lang, texts):
    apart = [unicodedata.normalize("NFD", text) for text in texts]
    found = score(apart, texts, lang, bleu=True, chrf=True, xlsum=lang == "ko")
    assert found == score(texts, apart, lang, bleu=True, chrf=True, xlsum=lang == "ko")
    assert (
        found["rouge2"]["f"]
        == 100
        == round(found["bleu"]["score"])
        == round(found["chrf"]["score"])
    )


def test_an_output_without_words_is_empty():
    assert score(["### ###", "...", "café"], [FRENCH[0]] * 3, "fr")["empty"] == 2


@pytest.mark.parametrize("lang", ["en", "de"])
def test_references_in_another_language_of_the_same_script_are_refused(lang):
    with pytest.raises(InputError, match=r"references is in French.*`lang` fr"):
        score(FRENCH, FRENCH, lang)
