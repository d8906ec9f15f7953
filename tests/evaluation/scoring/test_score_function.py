import json

import numpy as np
import pytest
from commands import mixlingual

from fairseq_mixlingual import InputError
from fairseq_mixlingual.evaluation.scoring.score import score


def test_it_returns_what_the_command_prints(write):
    outputs, references = ["a b c d", "e f"], ["a b x y", "e f"]
    files = ["--hyp", write("hyp", *outputs), "--ref", write("ref", *references), "ref2"]
    write("ref2", "a b c d", "")
    flags = ["--lang", "en", "--json", "--bleu", "--compare", "ref"]
    printed = json.loads(mixlingual("score", *files, *flags).out)
    several = [("a b x y", "a b c d"), "e f"]
    assert score(np.array(outputs), several, "en", bleu=True, compare=iter(references)) == printed
    assert printed["rouge1"]["f"] == (75 + 100) / 2


@pytest.mark.parametrize(
    ("spellings", "output", "reference"),
    [
        ("th tha_Thai th_TH", "วันนี้ฝนตกหนักมาก", "วันนี้ฝนตกหนักจริง"),
        ("ja jpn ja_XX JA-jp", "猫が庭で寝ている。", "犬が庭で寝ている。"),
        ("zh zho_Hans zh-Hant chi cmn", "小猫在床上，睡了。", "小狗在床上，睡了。"),
        ("yue yue_Hant zh-yue", "今日落好大雨呀。", "尋日落好大雨呀。"),
        ("en eng_Latn en_XX", "the cats sat on the mat", "a cat sat on the mat"),
    ],
)
def test_every_spelling_of_a_language_scores_alike(spellings, output, reference):
    first, *others = (score([output], [reference], lang, bleu=True) for lang in spellings.split())
    assert others == [first] * len(others)
    assert first["bleu"]["score"] > 40


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        ("a", ["a"], "hypotheses must be a list"),
        (["a"], "a", "references must be a list"),
        ({"a"}, ["a"], "not a set"),
        (None, ["a"], "not a NoneType"),
        (["a", float("nan")], ["a", "b"], "hypotheses, item 2: expected a string, not nan"),
        (["a", "b"], ["a", None], "references, item 2: expected a string, not None"),
        (["a"], [["a", float("nan")]], "references, item 1: expected a string"),
        (["a"], [[]], "references, item 1: the reference is empty"),
        (["a", "b"], [["a", "b"]], "hypotheses has 2 items but references has 1"),
        ([], [], "is empty"),
        (["a"], ["小猫"], "item 1: this looks like Chinese"),
    ],
)
def test_bad_arguments_are_named(hypotheses, references, message):
    with pytest.raises(InputError, match=message):
        score(hypotheses, references, "en")


@pytest.mark.parametrize(
    ("text", "separator", "marker"),
    [
        ("<P> a </P>", None, "</P>"),
        ("a [SEP] b", None, "[SEP]"),
        ("<s> a </s> <n> b", "<n>", "</s>"),
    ],
)
def test_tags_that_would_be_counted_get_a_warning(caplog, text, separator, marker):
    score([text], ["a b"], "en", separator=separator)
    assert f"pass --separator '{marker}'" in caplog.text
