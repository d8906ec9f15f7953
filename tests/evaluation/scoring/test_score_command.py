import json
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
from commands import mixlingual

FILES = ("score", "--ref", "ref", "--hyp", "hyp")
BANNER = "2024-05-01 09:00:00 | INFO | fairseq_cli.generate | loading model(s) from best.pt"


def score(*flags, lang="en", **options):
    return json.loads(mixlingual(*FILES, "--lang", lang, "--json", *flags, **options).out)


def refusal(*flags, lang="en"):
    return mixlingual(*FILES, "--lang", lang, *flags, check=False).error


def entry(index, *outputs):
    lines = [f"S-{index}\tan article", f"T-{index}\ta cut reference"]
    for text in outputs:
        lines += [f"H-{index}\t-0.5\t▁pie ces", f"D-{index}\t-5e-05\t{text}", f"P-{index}\t-0.1"]
    return lines


def test_an_empty_output_scores_zero_and_is_counted(write):
    write("ref", "a b", "c d")
    write("hyp", "a b", " ")
    result = score("--per-line", "lines.tsv")
    for name in ("rouge1", "rouge2", "rougeL", "rougeLsum"):
        assert result[name] == {"p": 50, "r": 50, "f": 50}
        assert result["intervals"][name] == [0, 100]
    assert (result["lines"], result["empty"]) == (2, 1)
    assert result["signature"].startswith("refs:1|lang:en|tok:rouge-1.5.5|stem:porter|wordnet:no")
    rows = [row.split("\t")[:4] for row in Path("lines.tsv").read_text().splitlines()]
    assert rows[0] == ["line", "rouge1_p", "rouge1_r", "rouge1_f"]
    assert rows[1:] == [["1", *["100.0000"] * 3], ["2", *["0.0000"] * 3]]


def test_the_table_names_both_kinds_of_rouge_l(write):
    write("ref", "猫睡。狗叫。")
    write("hyp", "狗叫。猫睡。")
    out = " ".join(mixlingual(*FILES, "--lang", "zh", "--compare", "ref", "--chrf").out.split())
    assert "ROUGE-L (whole summary) 50.00" in out
    assert "ROUGE-Lsum (summary level) 100.00" in out
    assert "ROUGE-L (whole summary) -50.00 1.0000" in out


def test_score_imports_no_slow_library(write):
    write("ref", "a")
    program = (
        "import sys; from fairseq_mixlingual.cli import main;"
        "main('score --ref ref --hyp ref --lang en'.split());"
        "print(sorted({'torch', 'fairseq', 'sacrebleu', 'langcodes'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "100.00" in done.stdout
    assert done.stdout.endswith("[]\n")


def test_spare_blank_lines_at_the_end_are_not_outputs(write):
    write("ref", "a", "b", " ")
    write("hyp", "a", "", "", "")
    result = score()
    assert (result["lines"], result["empty"], result["rouge1"]["f"]) == (2, 1, 50)


def test_a_second_reference_may_leave_lines_blank(write):
    write("ref", "a b c d", "e f g h")
    write("hyp", "a b c d", "e f g h")
    result = score("--ref", write("second", "a b x y", ""), "--bleu")
    assert result["rouge1"]["f"] == (75 + 100) / 2
    assert result["bleu"]["score"] == pytest.approx(100)


def test_bleu_and_chrf_are_sacrebleus_without_the_separator(write):
    write("ref", "小猫在床下<q>睡了一天")
    write("hyp", "小猫在床上<q>睡了一天")
    result = score("--bleu", "--chrf", "--separator", "<q>", lang="zh")
    texts = ["小猫在床上 睡了一天"], [["小猫在床下 睡了一天"]]
    assert result["bleu"]["score"] == sacrebleu.corpus_bleu(*texts, tokenize="zh").score > 0
    assert result["chrf"]["score"] == sacrebleu.corpus_chrf(*texts).score


def test_outputs_in_the_wrong_script_are_counted(write):
    write("ref", *["小猫睡觉"] * 4)
    write("hyp", "小猫", "BERT 模型", "the cat sleeps", "")
    assert score(lang="zh")["wrong_script"] == 25
    assert score(lang="qq")["wrong_script"] is None


def test_other_encodings_and_standard_input(write):
    write("ref", "小猫睡觉\r", encoding="gb18030")
    piped = "小猫睡觉".encode("gb18030")
    assert (
        score("--hyp", "-", "--encoding", "gb18030", lang="zh", stdin=piped)["rouge2"]["f"] == 100
    )


def test_a_log_is_put_in_order_and_its_best_detokenised_outputs_are_used(write):
    write("ref", *(f"word{index}" for index in range(12)))
    entries = [entry(index, f"word{index}", "second best") for index in range(11, 0, -1)]
    write("hyp", BANNER, *(line for lines in entries for line in lines), *entry(0, ""), "BLEU = 1")
    result = score()
    assert (result["rouge1"]["f"], result["empty"]) == (pytest.approx(100 * 11 / 12), 1)


@pytest.mark.parametrize(
    ("references", "outputs", "message"),
    [
        (["a", "b"], ["a", "b", "c"], "hyp has 3 lines but ref has 2"),
        ([], [], "ref is empty"),
        (["a", " ", "c"], ["a", "b", "c"], "ref, line 2: the reference is empty"),
        (["小猫睡觉"], ["小猫睡觉"], "ref, line 1: this looks like Chinese (zh), not 'en'"),
        (["Кот спит"], ["Кот спит"], "ref, line 1: not in the script of 'en'"),
        (["a"] * 3, entry(2, "a") + entry(0, "a"), "no output for 1 of the 3 lines of ref (ids 1)"),
        (["a"], [BANNER], "no output for 1 of the 1 lines"),
        (["a"], ["INFO:fairseq_cli.generate:loading"], "no output for 1 of the 1 lines"),
        (["a"], entry(0, "a") + entry(1, "a"), "hyp has 2 outputs but ref has 1"),
        (["a"] * 2, (entry(0, "a") + entry(1, "a")) * 2, "hyp, line 14: id 0 comes again"),
        (entry(0, "a"), ["a"] * 5, "ref is a fairseq log"),
    ],
)
def test_files_that_would_give_a_wrong_score_are_refused(write, references, outputs, message):
    write("ref", *references)
    write("hyp", *outputs)
    assert message in refusal("--per-line", "lines.tsv")
    assert not Path("lines.tsv").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lang english", "'english' is not a language code"),
        ("--lang cn", "such as zh"),
        ("--lang zh", "ref, line 1: not in the script of 'zh'"),
        ("--ref chinese", "chinese, line 1: this looks like Chinese"),
        ("--per-line ./hyp", "would be overwritten"),
        ("--hyp - --compare -", "only one input"),
        ("--separator=", "--separator is empty"),
        ("--backend files2rouge --wordnet .", "leave out --wordnet"),
        ("--backend files2rouge --ref hyp", "takes one reference"),
        ("--backend files2rouge", "files2rouge failed (no Perl here)"),
    ],
)
def test_bad_flags_are_refused(write, install_files2rouge, flags, message):
    install_files2rouge("echo 'no Perl here' >&2; exit 1")
    write("ref", "a cat")
    write("hyp", "a cat")
    write("chinese", "小猫")
    assert message in refusal(*flags.split())


def test_a_missing_files2rouge_is_named(write, monkeypatch):
    write("ref", "a")
    write("hyp", "a")
    mixlingual("--version")  # so that the process server starts with the whole PATH
    monkeypatch.setenv("PATH", "")
    assert "no files2rouge on PATH" in refusal("--backend", "files2rouge")


@pytest.mark.parametrize(
    ("reference", "output", "warning"),
    [
        ("a b", "a <S_SEP> b", "pass --separator '<S_SEP>'"),
        ("a b", "▁a ▁b", "subword pieces"),
        ("a b", "小猫", "100% of hyp is not written in 'en'"),
        ("...", "a", "ref, line 1: no word"),
    ],
)
def test_doubtful_input_is_scored_with_a_warning(write, reference, output, warning):
    write("ref", reference)
    write("hyp", output)
    result = mixlingual(*FILES, "--lang", "en", "--json")
    assert warning in result.err
    assert json.loads(result.out)["lines"] == 1
