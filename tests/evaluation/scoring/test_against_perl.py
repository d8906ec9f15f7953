import json
import random
import subprocess

import pytest
from commands import mixlingual

from fairseq_mixlingual.evaluation.scoring.rouge import Rouge

PERL_NAMES = {"1": "rouge1", "2": "rouge2", "L": "rougeLsum"}
ROUNDING = 0.002  # the script works out F from a P and an R of five decimals


def assert_same(rouge, lines, expected, names=PERL_NAMES):
    for (hypothesis, *references), theirs in zip(lines, expected, strict=True):
        ours = rouge.score(hypothesis, references)
        for letter, name in names.items():
            assert ours[name] == pytest.approx(theirs[letter], abs=ROUNDING), (name, hypothesis)


@pytest.mark.parametrize(("references", "data"), [(1, "plain"), (3, "plain"), (1, "wordnet")])
def test_english_equals_the_script_line_by_line(perl, english, references, data):
    lines = english(300, 1 + references)
    expected = perl.score([[text.split(" .") for text in line] for line in lines], data)
    assert 20 < sum(line["L"][2] for line in expected) / len(lines) < 80
    rouge = Rouge("en", wordnet=perl.wordnet if data == "wordnet" else None)
    assert_same(rouge, lines, expected)


def test_whole_summary_lcs_equals_the_script_given_one_sentence(perl, english):
    lines = english(100)
    expected = perl.score([[[text] for text in line] for line in lines])
    assert_same(Rouge("en"), lines, expected, {"L": "rougeL"})


def test_chinese_equals_the_script_on_ids(perl):
    rng = random.Random(2)
    # A Latin word or a number is followed by a character, or it would run into the next one.
    units = [*"模型语言的学习，！（%", ["BERT", "的"], ["bert", "和"], ["3.5", "倍"], ["20", "年"]]
    ids = {}

    def sentence():
        return [token for unit in rng.choices(units, k=rng.randint(1, 12)) for token in unit]

    def numbered(tokens):
        return " ".join(str(ids.setdefault(token, len(ids))) for token in tokens)

    texts = [[[sentence() for _ in range(rng.randint(1, 3))] for _ in "hr"] for _ in range(300)]
    expected = perl.score([[list(map(numbered, text)) for text in line] for line in texts])
    lines = [
        ["".join(rng.choice(["", " "]).join(tokens) + "。" for tokens in text) for text in line]
        for line in texts
    ]
    assert_same(Rouge("zh"), lines, expected)


@pytest.mark.parametrize(
    "flags",
    [[], ["-nm", "-e", ","], ["--args=-c 90.5 -r 77 -n 3 -a -d -p 0.2"], ["--args=-a -c 100"]],
    ids=str,
)
def test_files2rouge_prints_the_scripts_report_to_the_digit(
    perl_files2rouge, english, write, flags
):
    hypotheses, references = zip(*english(120), ["a <unk> cat . fell .", "a cat fell"], strict=True)
    arguments = [write("ref", *references), write("hyp", *hypotheses), *flags]
    theirs = subprocess.run(["files2rouge", *arguments], capture_output=True, text=True, check=True)
    mixlingual("files2rouge", *arguments, "-s", "saved")
    with open("saved") as saved:
        assert saved.read() == theirs.stdout + "\n"


@pytest.mark.parametrize("lang", ["en", "zh", "ru"])
def test_the_files2rouge_backend_gives_our_scores(perl_files2rouge, english, write, lang):
    pairs = {
        "en": [*english(12), ["a <b> | cats. Ran off.", "Ran off. A b cat."]],
        "zh": [["猫睡了。狗" + "叫" * n, "狗叫叫。猫 <在> 睡。"] for n in range(12)],
        "ru": [["Кот спит. Пёс" + " лает" * n, "Пёс лает. Кот спит."] for n in range(12)],
    }[lang]
    hypotheses, references = zip(*pairs, ["", pairs[0][1]], strict=True)
    files = ["--ref", write("ref", *references), "--hyp", write("hyp", *hypotheses)]

    def per_line(*flags):
        result = mixlingual("score", *files, "--lang", lang, "--json", "--per-line", "tsv", *flags)
        with open("tsv") as table:
            values = [float(value) for row in list(table)[1:] for value in row.split()]
        return values, json.loads(result.out)["signature"]

    (ours, _), (theirs, signature) = per_line(), per_line("--backend", "files2rouge")
    assert theirs == pytest.approx(ours, abs=ROUNDING)
    assert signature.endswith("backend:files2rouge")
