from itertools import product
from string import ascii_lowercase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.text.languages import base_language, english_name, match_language

MBART = ["ar_AR", "de_DE", "en_XX", "fa_IR", "ja_XX", "ko_KR", "ps_AF", "sw_KE", "tl_XX", "zh_CN"]
M2M = ["ar", "de", "en", "fa", "ja", "ko", "no", "ns", "ps", "sr", "sw", "tl", "zh"]
NLLB = [
    "ace_Arab",
    "ace_Latn",
    "aka_Latn",
    "arb_Arab",
    "arb_Latn",
    "ary_Arab",
    "azb_Arab",
    "deu_Latn",
    "eng_Latn",
    "jpn_Jpan",
    "kor_Hang",
    "nno_Latn",
    "nob_Latn",
    "nso_Latn",
    "pbt_Arab",
    "pes_Arab",
    "prs_Arab",
    "srp_Cyrl",
    "swh_Latn",
    "tgl_Latn",
    "twi_Latn",
    "yue_Hant",
    "zho_Hans",
    "zho_Hant",
]


@pytest.mark.parametrize(
    ("base", "name", "spellings"),
    [
        ("ja", "Japanese", "ja jpn jpn_Jpan ja_XX JA ja-JP"),
        ("zh", "Chinese", "zh zh-Hans zh_TW zho_Hant cmn chi"),
        ("yue", "Cantonese", "yue yue_Hant zh-yue"),
        ("de", "German", "de de_DE deu_Latn ger de-CH de_very_formal"),
        ("he", "Hebrew", "he iw heb_Hebr"),
        ("no", "Norwegian", "no nb nob_Latn"),
        ("sw", "Swahili", "sw swh_Latn"),
        *((code, code, code) for code in ("src", "tgt", "l1", "x", "english", "qq")),
    ],
)
def test_every_spelling_gives_one_language_and_name(base, name, spellings):
    assert {(base_language(c), english_name(c)) for c in spellings.split()} == {(base, name)}


def test_two_letter_codes_agree_with_their_three_letter_forms():
    from langcodes import Language

    for code in map("".join, product(ascii_lowercase, repeat=2)):
        if Language.get(code).is_valid():
            assert base_language(code) == base_language(Language.get(code).to_alpha3()), code


@pytest.mark.parametrize(
    "row",
    [
        "ar_AR ar arb_Arab",
        "de_DE de deu_Latn",
        "en_XX en eng_Latn",
        "fa_IR fa pes_Arab",
        "ja_XX ja jpn_Jpan",
        "ko_KR ko kor_Hang",
        "ps_AF ps pbt_Arab",
        "sw_KE sw swh_Latn",
        "tl_XX tl tgl_Latn",
        "zh_CN zh zho_Hans",
    ],
)
def test_the_codes_of_three_model_families_find_each_other(row):
    for code in row.split():
        assert [match_language(code, known) for known in (MBART, M2M, NLLB)] == row.split()


@pytest.mark.parametrize(
    ("code", "known", "found"),
    [
        ("zh-Hans", NLLB, "zho_Hans"),
        ("zh_TW", NLLB, "zho_Hant"),
        ("zh_TW", M2M, None),
        ("zho_Hant", MBART, None),
        ("zho_Hant", ["zh", "zh_TW"], "zh_TW"),
        ("zh", ["zh_TW"], None),
        ("yue", M2M, None),
        ("ary", M2M, None),
        ("no", NLLB, "nob_Latn"),
        ("nb", NLLB, "nob_Latn"),
        ("nob_Latn", M2M, "no"),
        ("nob", ["no", "nb"], "nb"),
        ("nn", M2M, None),
        ("ns", NLLB, "nso_Latn"),
        ("ak", NLLB, "aka_Latn"),
        ("azb", NLLB, "azb_Arab"),
        ("sr-Latn", NLLB, None),
        ("pt-br", ["pt", "pt_BR"], "pt_BR"),
        ("pt_BR", ["pt", "pt_PT"], "pt"),
        ("eng", ["en_simple", "en"], "en"),
        ("en_simple", ["en"], None),
        ("SRC", ["src", "tgt"], "src"),
        ("sc", ["src", "tgt"], None),
        ("l2", ["l1"], None),
    ],
)
def test_a_code_matches_only_its_own_language_and_script(code, known, found):
    assert match_language(code, known) == found


def test_a_code_that_fits_several_is_refused():
    with pytest.raises(InputError, match="'pt' could be pt_BR or pt_PT"):
        match_language("pt", ["en", "pt_BR", "pt_PT"])


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("aenxzhI1_-é ", max_size=9))
def test_no_code_is_a_crash(code):
    assert match_language(code, [*NLLB, code]) == code
    assert match_language(code, M2M) in (None, *M2M)
    assert english_name(code) or not code
