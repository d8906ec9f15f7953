import re

import pytest
from commands import mixlingual


def test_the_report_has_files2rouges_form(write):
    files = write("ref", "cats sleep", "", "c"), write("hyp", "a cat sleeps well", "b", "")
    *lines, last = mixlingual("files2rouge", *files, "-n", 1, "-nol", "-ir", "-is").out.splitlines()
    assert lines == [
        "Preparing documents... 2 line(s) ignored",
        "Running ROUGE...",
        "---------------------------------------------",
        "1 ROUGE-1 Average_R: 1.00000 (95%-conf.int. 1.00000 - 1.00000)",
        "1 ROUGE-1 Average_P: 0.50000 (95%-conf.int. 0.50000 - 0.50000)",
        "1 ROUGE-1 Average_F: 0.66667 (95%-conf.int. 0.66667 - 0.66667)",
        "",
    ]
    assert re.fullmatch(r"Elapsed time: \d+\.\d{3} seconds", last)


def test_words_lost_behind_a_bracket_are_warned_of(write):
    result = mixlingual("files2rouge", write("ref", "a b"), write("hyp", "a <unk> b"))
    assert "ROUGE-1 Average_R: 0.50000" in result.out
    assert 'a "<" hides' in result.err


@pytest.mark.parametrize(
    ("reference", "summary", "flags", "message"),
    [
        ("a", "a", ["-a", "-c 95 -2 -1 -U -w 1.2"], "-2 (skip bigrams), -U (skip bigrams), -w ("),
        ("a", "a", ["-a", "-b 75"], "-b (a limit in bytes)"),
        ("a", "a", ["-a", "-c 95 -q"], "-q not recognized"),
        ("a", "a", ["-a", "-c 101"], "-c takes a number from 0 to 100"),
        ("a", "a", ["-a", "-r 0"], "-r takes a whole number"),
        ("a", "a", ["-a", "-c 95 -x"], "nothing to compute"),
        ("a", "a", ["-a", "-c 95", "-nol"], "--args replaces"),
        ("a", "a", ["-s", "ref"], "would be overwritten"),
        ("a", "", [], "hyp, line 1: empty summary"),
        ("", "a", [], "ref, line 1: empty reference"),
        ("a", "", ["-is"], "no line to score"),
        ("小猫", "小猫", [], "looks like Chinese"),
    ],
)
def test_refusals(write, reference, summary, flags, message):
    files = write("ref", reference), write("hyp", summary)
    assert message in mixlingual("files2rouge", *files, *flags, check=False).error
