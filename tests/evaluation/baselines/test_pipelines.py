"""TETran and TLTran equal their steps, run one by one."""

import pytest
from commands import mixlingual

from fairseq_mixlingual.text.sentences import split_sentences


@pytest.fixture
def articles(corpus):
    return (corpus / "synthetic.en-zh.valid.source").read_text("utf-8").splitlines()[:4]


def through(lines, *args):
    return mixlingual(*args, stdin="".join(f"{line}\n" for line in lines)).out.splitlines()


def pipeline(name, articles, checkpoint, *flags):
    languages = ("--source-lang", "en", "--target-lang", "zh", "--max-len", 30, "--raw")
    return through(articles, "baseline", name, "--checkpoint", checkpoint, *languages, *flags)


def step(objective, lang, lines, checkpoint):
    flags = ("--objective", objective, "-s", "en", "-t", lang, "--max-len", 30, "--raw")
    return through(lines, "summarize", checkpoint, *flags)


def test_tetran_picks_one_translated_sentence(articles, pretrained):
    outputs = pipeline("tetran", [articles[0], ""], pretrained, "--sentences", 1)
    translations = step("mt", "zh", split_sentences(articles[0], "en"), pretrained)
    assert len(translations) > 1
    assert outputs[0] in translations
    assert outputs[0] != outputs[1] == ""


def test_tltran_translates_the_summary(articles, pretrained):
    summaries = step("ms", "en", articles, pretrained)
    translations = step("mt", "zh", summaries, pretrained)
    assert pipeline("tltran", articles, pretrained) == translations != summaries
    shouted = pipeline("tltran", articles, pretrained, "--translator", "tr a-z A-Z")
    assert shouted == [summary.upper() for summary in summaries]


def test_by_default_tltran_is_what_summarize_writes_with_a_translator(articles, pretrained):
    languages, text = ("--source-lang", "en", "--target-lang", "zh"), "\n".join(articles)
    flags = ("--translator", pretrained, *languages, "--output-format", "jsonl")
    ours = mixlingual(
        "baseline", "tltran", "--checkpoint", pretrained, *flags, stdin=text, check=False
    )
    theirs = mixlingual("summarize", pretrained, *flags, stdin=text, check=False)
    assert (ours.status, ours.out) == (theirs.status, theirs.out) and "summary_pivot" in ours.out


def test_two_models_leave_no_cursor_movements_in_a_log(articles, pretrained):
    flags = ("--translator", pretrained, "-s", "en", "-t", "zh", "--max-len", 30, "--raw")
    log = mixlingual("summarize", pretrained, *flags, stdin="\n".join(articles)).err
    assert "summarizing" in log
    assert "\x1b" not in log
