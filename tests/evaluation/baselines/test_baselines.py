import random
import shlex
import sys
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest
from commands import mixlingual

from fairseq_mixlingual.evaluation.baselines.constant import best_reference, best_words
from fairseq_mixlingual.evaluation.baselines.lead import best_word_count, lead_words
from fairseq_mixlingual.evaluation.baselines.lexrank import centrality
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge

ROUGE = Rouge("en")
WORDS = ["agreed", "cats", "sleep", "the"]  # "agreed" stems to "agre", and that to "agr"
EN_ZH = ("--source-lang", "en", "--target-lang", "zh")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def baseline(*args, lines):
    text = "".join(f"{line}\n" for line in lines)
    return mixlingual("baseline", *args, stdin=text).out.split("\n")[:-1]


def python(program):
    return shlex.join([sys.executable, "-X", "utf8", "-c", f"import sys; {program}"])


def random_texts(seed, longest):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, [4, 3, 2, 1], k=rng.randint(1, longest))) for _ in range(9)]


def total_rouge1(outputs, references):
    pairs = zip(outputs, references, strict=True)
    return sum(ROUGE.score(output, [reference])["rouge1"].f for output, reference in pairs)


@pytest.mark.parametrize("seed", range(3))
def test_the_constants_equal_an_exhaustive_search(seed):
    references = random_texts(seed, 5)

    def worth(text):
        return total_rouge1([text] * len(references), references)

    bags = [" ".join(bag) for n in range(1, 7) for bag in combinations_with_replacement(WORDS, n)]
    assert worth(best_reference(references, ROUGE)) == pytest.approx(max(map(worth, references)))
    assert worth(best_words(references, ROUGE)) == pytest.approx(max(map(worth, bags)))


@pytest.mark.parametrize("seed", range(3))
def test_the_best_word_count_equals_an_exhaustive_search(seed):
    articles, references = random_texts(seed, 12), random_texts(seed + 10, 5)

    def worth(count):
        return total_rouge1([lead_words(article, count) for article in articles], references)

    best = max(map(worth, range(1, 13)))
    assert worth(best_word_count(articles, references, ROUGE)) == pytest.approx(best)


def test_the_constant_answers_every_line():
    Path("train").write_text("小猫跑\n\n小猫睡\n大猫睡\n", "utf-8")
    flags = ("constant", "--train-ref", "train", "--lang", "zh")
    assert baseline(*flags, lines=["An article.", ""]) == ["小猫睡"] * 2
    assert baseline(*flags, "--any-words", lines=["An article."]) == ["猫 小 睡"]


@pytest.mark.parametrize(
    ("flags", "article", "expected"),
    [
        ("en", "Dr. Li came. We sat. We ate. We left.", "Dr. Li came. We sat. We ate."),
        ("en --sentences 2", "well ... no . `` go ! '' we went .", "well ... no . `` go ! ''"),
        ("en --sentences 1", "it rained. we left.", "it rained."),
        ("zh --sentences 2", "猫睡了。狗叫吗？鸟飞了。", "猫睡了。狗叫吗？"),
        ("en --words 3", "One  two,\rthree four", "One two, three"),
        ("zh --words 3", "BERT模型很大", "BERT模型"),
    ],
)
def test_lead(flags, article, expected):
    assert baseline("lead", "--lang", *flags.split(), lines=[article, ""]) == [expected, ""]


def test_lead_takes_its_length_from_the_valid_split():
    Path("articles").write_text("a b c d e\n")
    Path("references").write_text("b a\n")
    flags = ("lead", "--lang", "en", "--tune-on", "articles", "references")
    assert baseline(*flags, lines=["v w x y z"]) == ["v w"]


def test_lexrank_is_the_stationary_state_of_its_walk():
    # Every word is in two sentences, so the cosines are 1/sqrt(2) with the middle one, else 0.
    near = 0.5**0.5
    cosines = np.array([[1, near, 0], [near, 1, near], [0, near, 1]])
    walk = 0.15 / 3 + 0.85 * cosines / cosines.sum(axis=1, keepdims=True)
    expected = np.linalg.matrix_power(walk, 200)[0]
    assert centrality([["a"], ["a", "b"], ["b"]]) == pytest.approx(expected)


def test_lexrank_keeps_central_sentences_once_and_in_order():
    hub = "Cats chase dogs and birds."
    articles = [f"Cats purr. {hub} Dogs bark. Birds sing.", "Go. Go. Stop.", "...", ""]
    one, two = (baseline("lexrank", "--lang", "en", "--sentences", k, lines=articles) for k in "12")
    assert one == [hub, "Go.", "...", ""]
    assert two[:2] == [f"Cats purr. {hub}", "Go. Stop."]


def test_a_translator_gets_sentences_on_standard_input_only():
    echo = python("assert sys.argv == ['-c']; [print('译' + line, end='') for line in sys.stdin]")
    articles = ["Run $(touch made) `touch made`. Two\u2028words.", "", "Two words."]
    assert baseline("tetran", *EN_ZH, "--translator", echo, "--raw", lines=articles) == [
        "译Run $(touch made) `touch made`. 译Two words.",
        "",
        "译Two words.",
    ]
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["tetran", *EN_ZH, "--translator", "no-such-program"], "cannot run"),
        (["tetran", *EN_ZH, "--translator", "cat 'a"], "check its quotes"),
        (["tetran", *EN_ZH, "--translator", "cat | cat"], "without a shell"),
        (["tetran", *EN_ZH, "--translator", "false"], "exited with status 1"),
        (["tetran", *EN_ZH, "--translator", "head -n 1"], "wrote 1 lines for 2"),
        (["tetran", *EN_ZH, "--translator", r"printf 'a\n\377\n'"], "line 2: not UTF-8"),
        (["lead", "--lang", "zh"], "in, line 1: not in the script of 'zh'"),
        (["lead", "--lang", "en", "--tune-on", "in", "empty"], "empty has 0 lines but in has 1"),
        (["lead", "--lang", "en", "--tune-on", "in", "out"], "would be overwritten"),
        (["constant", "--lang", "en", "--train-ref", "empty"], "no words"),
    ],
)
def test_a_failure_leaves_the_old_output(flags, message):
    for name, text in {"in": "It rained. We left.\n", "out": "old\n", "empty": ""}.items():
        Path(name).write_text(text)
    result = mixlingual("baseline", *flags, "--input", "in", "--output", "out", check=False)
    assert message in result.error
    assert Path("out").read_text() == "old\n"
