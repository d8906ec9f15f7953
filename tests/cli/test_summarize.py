import gzip
import json
import subprocess
import sys

import pytest
from commands import mixlingual

from fairseq_mixlingual import Summarizer
from fairseq_mixlingual.text.scripts import fits_language

ARTICLES = [
    "Redleaf opened 25 new stores in Oslo on Monday. Rivals are watching closely.",
    "Sales grew 40 percent for Moonbay in Lima.",
]


@pytest.fixture(scope="module")
def summaries(finetuned):
    return Summarizer.load(finetuned).summarize(ARTICLES, "zh")


def test_one_line_for_each_line_and_an_empty_one_stays_empty(finetuned, summaries):
    result = mixlingual("summarize", finetuned, stdin=f"\n{ARTICLES[0]}\n \n{ARTICLES[1]}")
    assert result.out == f"\n{summaries[0]}\n\n{summaries[1]}\n"
    assert "4/4" in result.err


def test_a_glob_of_compressed_json_lines_keeps_each_article_whole(finetuned, summaries, tmp_path):
    for number, article in enumerate(ARTICLES):
        record = json.dumps({"Body": article.replace(" ", "\n")})
        (tmp_path / f"{number}.jsonl.gz").write_bytes(gzip.compress(record.encode()))
    files = ["--input", tmp_path / "*.jsonl.gz", "--output", tmp_path / "out.txt"]

    mixlingual("summarize", finetuned, *files, "--field", "body")
    assert (tmp_path / "out.txt").read_text().splitlines() == summaries


def test_a_bad_input_leaves_the_old_output(finetuned, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"fine\n\xff\xfe\xfa\n")
    (tmp_path / "out.txt").write_text("old")
    files = ["--input", tmp_path / "in.txt", "--output", tmp_path / "out.txt"]

    assert "in.txt, line 2" in mixlingual("summarize", finetuned, *files, check=False).error
    assert (tmp_path / "out.txt").read_text() == "old"


def test_a_pretrained_model_summarizes_and_then_translates(pretrained):
    summarizer = Summarizer.load(pretrained)
    article = f"{ARTICLES[1]} Rivals are watching closely."
    english, chinese = (summarizer.details([article], lang)[0] for lang in (None, "zh"))
    assert (english.source_lang, english.pivot) == ("en", None)
    assert chinese.pivot == english.text != article and fits_language(chinese.text, "zh")


def test_the_shortlist_has_only_the_target_language_and_costs_nothing_here(finetuned, summaries):
    summarizer = Summarizer.load(finetuned)
    task = summarizer._model.engine.task
    assert summarizer.summarize(ARTICLES, shortlist=True) == summaries
    assert not any(letter in task.vocabulary.decode(task.shortlist("zh")) for letter in "aeiou")


def test_truncated_texts_are_counted(finetuned, caplog):
    texts = [ARTICLES[1] * 300, ARTICLES[1]]
    Summarizer.load(finetuned).details(texts, beam=1, long="truncate")
    assert "1 of 2 texts are longer than the model reads, and were truncated" in caplog.text


def test_a_checkpoint_cut_short_gets_one_line(finetuned, tmp_path):
    (tmp_path / "cut.pt").write_bytes(finetuned.read_bytes()[:9999])
    assert "cut.pt is cut short" in mixlingual("summarize", tmp_path / "cut.pt", check=False).error


def test_the_command_line_starts_without_torch():
    program = "import sys, fairseq_mixlingual.cli as c; c.build_parser(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "fairseq_mixlingual.cli.summarize" in modules.split()
    assert not {"torch", "fairseq"} & set(modules.split())


def test_show_prints_sizes_and_an_example_of_each_objective(data_bin):
    out = mixlingual("show", data_bin).out
    assert ["summaries/en-zh/synthetic", "train", "1,998"] in [
        x.split()[:3] for x in out.splitlines()
    ]
    for name in ("mlm", "dae", "ms", "cmlm", "mt", "cls"):
        assert f"target  <{name}> <" in out


def test_decode_gives_back_the_text(corpus, data_bin):
    out = mixlingual("decode", data_bin, "summaries/zh-en", "test", "source").out
    assert out == (corpus / "synthetic.zh-en.test.source").read_text()
    assert (
        "no test split"
        in mixlingual("decode", data_bin, "parallel", "test", "source", check=False).error
    )
