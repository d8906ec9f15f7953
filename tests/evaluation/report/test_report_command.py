"""`mixlingual report` on a run or on loose files. Experiments have a file of their own."""

import json
from pathlib import Path

import pytest
from commands import mixlingual, train
from pages import Page

ARTICLES = ["The cat sat.\nIt was <b>warm</b>.", "Dogs bark, loudly."]
REFERENCES = ["Die Katze saß dort", "Hunde bellen sehr laut"]
HALF = ["Die Katze fraß Fisch", "Hunde bellen gar nicht"]  # ROUGE-1 50
LOG = '| train | {"train_loss": "4.5", "train_num_updates": "7"}\n'
FILES = ["--ref", "gold.txt", "--hyp", "half.txt", "--lang", "de"]


def write(name, lines):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def read(path):
    return Page(Path(path).read_text(encoding="utf-8"))


def rouge1_of(page):
    return [(row[0], row[1].split("(")[0]) for row in page.tables["All scores"][1:]]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("gold.txt", REFERENCES)
    write("half.txt", HALF)
    pairs = zip(ARTICLES, REFERENCES, strict=True)
    write("run/test.jsonl", (json.dumps({"source": a, "target": r}) for a, r in pairs))
    write("run/outputs/model.txt", HALF)
    write("run/outputs/constant.txt", [REFERENCES[0], ""])
    write("run/outputs/lead.txt", ['{"text": "looks like a record"}', "Dogs"])
    write("run/scores.json", ['{"source_lang": "en", "target_lang": "de"}'])


def test_a_run_of_train_has_its_model_first():
    write("run/train.log", [LOG])
    mixlingual("report", "run")
    page = read("run/report.html")
    assert rouge1_of(page) == [("model", "50.0"), ("constant", "50.0"), ("lead", "0.0")]
    assert page.tables["Runs"][1][:3] == ["run", "7", "4.50"]
    heading = "Summaries from English to German: the model is unusable"  # as good as the constant
    assert {*ARTICLES, heading} <= set(page.texts)


def test_a_save_folder_gives_the_training_alone(data_bin):
    result = train(data_bin, "saved", "--objectives", "mt", "--no-save")
    write("saved/train.log", [result.out])
    mixlingual("report", "saved", "--output", "new/page.html")
    (valid,) = result.logged("valid")
    tables = read("new/page.html").tables
    assert tables["Runs"][1][3] == f"{valid['valid_loss']:.2f} at update 2"
    assert "All scores" not in tables


def test_a_pipeline_gives_the_training_of_each_stage_that_has_begun():
    for stage, text in {"pretrained": LOG, "en-zh": LOG, "zh-en": "starting"}.items():
        write(f"stages/{stage}/train.log", [text])
    mixlingual("report", "stages")
    runs = read("stages/report.html").tables["Runs"]
    assert [row[0] for row in runs[1:]] == ["en-zh", "pretrained"]


def test_records_plain_lines_and_logs_of_generate_stand_side_by_side():
    rows = zip(ARTICLES, REFERENCES, HALF, strict=True)
    write("out.csv", ["\ufefftext;gold;summary", *(f'"{a}";{r};{h}' for a, r, h in rows)])
    write("a/test.txt", REFERENCES)
    write("lr=3/test.txt", HALF)
    write("generate.log", [f"D-{n}\t-0.5\t{REFERENCES[n]}" for n in (1, 0)])
    flags = """--input out.csv --field text --ref out.csv --ref-field gold --lang de
        --hyp 新=out.csv --hyp-field summary
        --hyp a/test.txt --hyp lr=3/test.txt --hyp generate.log"""
    mixlingual("report", *flags.split())
    assert rouge1_of(read("report.html")) == [
        *(("新", "50.0"), ("a/test.txt", "100.0"), ("lr=3/test.txt", "50.0"), ("generate", "100.0"))
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "name the folder of a run, or give --ref and --hyp and --lang"),
        (["run", "--hyp", "half.txt"], "leave out run or --hyp"),
        (["run", "--output", "run/scores.json"], "is a file, and no page"),
        (["--log", "half.txt"], "half.txt holds no loss"),
        ([*FILES, "--hyp", "half.txt"], "two systems are called half.txt"),
        ([*FILES, "--hyp", "run/scores.json"], "--hyp-field"),
        ([*FILES, "--input", "short.txt"], "short.txt has 1 lines but gold.txt has 2"),
        ([*FILES, "--lang", "zh"], "gold.txt, line 1: not in the script of 'zh'"),
        ([*FILES, "--output", "gold.txt"], "would be overwritten"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(flags, message):
    write("short.txt", ["One article."])
    assert message in mixlingual("report", *flags, check=False).error
    assert not list(Path().rglob("*.html"))


def test_a_run_without_its_languages_is_refused():
    write("run/scores.json", ["[]"])
    assert "scores.json does not give source_lang" in mixlingual("report", "run", check=False).error
