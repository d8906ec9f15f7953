"""`mixlingual summarize`: problems by file and row, the exit status, and work that is not lost."""

import csv
import gzip
import json
import shlex
import sys
from pathlib import Path

import pytest
from commands import mixlingual

GERMAN = "Der Nachtzug an die Küste fährt in dieser Woche nicht, weil eine Brücke gesperrt ist."
# It notes each line, fails on the one that FAIL_ON names, and kills its caller at KILL_ON.
TRANSLATOR = """
import os, signal, sys
lines = sys.stdin.read().splitlines()
for name in ("KILL_ON", "FAIL_ON"):
    if any(line.endswith(f" {os.environ.get(name)}.") for line in lines):
        if name == "KILL_ON":
            os.kill(os.getppid(), signal.SIGKILL)
        sys.exit(1)
with open("seen.txt", "a") as seen:
    seen.writelines(f"{line}\\n" for line in lines)
print(*(line.replace("This is the train", "Das ist der Zug") for line in lines), sep="\\n")
"""
LINES = [f"This is the train {number}." for number in range(100, 180)]
TRANSLATED = [line.replace("This is the train", "Das ist der Zug") for line in LINES]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("translate.py").write_text(TRANSLATOR)
    Path("in.txt").write_text("\n".join(LINES))


def translate(*flags, target="de"):
    command = shlex.join([sys.executable, "translate.py"])
    flags = ["--objective", "mt", "-s", "en", "-t", target, "--batch-size", 1, *flags]
    return mixlingual(
        "summarize", command, "--input", "in.txt", "--output", "out.txt", *flags, check=False
    )


def seen():
    lines = Path("seen.txt").read_text().splitlines()
    Path("seen.txt").unlink()
    return lines


def hidden_files():
    return list(Path().glob(".*"))


def test_a_killed_job_goes_on_from_where_it_was(monkeypatch):
    monkeypatch.setenv("KILL_ON", "170")
    assert translate().status != 0 and not Path("out.txt").exists()
    done = seen()
    assert 32 <= len(done) < len(LINES)
    (journal,) = Path().glob(".out.txt.*.resume")
    with journal.open("ab") as file:
        file.write(b'["half a li')

    monkeypatch.delenv("KILL_ON")
    assert translate().status == 0
    assert done + seen() == LINES
    assert Path("out.txt").read_text().splitlines() == TRANSLATED and not hidden_files()


def test_other_options_get_none_of_the_saved_summaries(monkeypatch):
    monkeypatch.setenv("KILL_ON", "170")
    translate()
    seen()
    monkeypatch.delenv("KILL_ON")
    assert translate("--raw").status == 0
    assert seen() == LINES and not hidden_files()


def test_a_text_that_fails_costs_only_itself_and_is_all_that_runs_again(monkeypatch):
    monkeypatch.setenv("FAIL_ON", "105")
    result = translate()
    assert result.status == 3 and "withheld: in.txt, line 6: the translator" in result.err
    assert Path("out.txt").read_text().splitlines() == [*TRANSLATED[:5], "", *TRANSLATED[6:]]
    seen()
    monkeypatch.delenv("FAIL_ON")
    assert translate().status == 0 and seen() == [LINES[5]]
    assert Path("out.txt").read_text().splitlines() == TRANSLATED and not hidden_files()


def test_a_model_that_fails_on_everything_is_an_error_and_writes_nothing():
    Path("translate.py").write_text("raise SystemExit(1)")
    assert "exited with status 1" in translate().error
    assert not Path("out.txt").exists() and not hidden_files()


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.jsonl", lambda data: list(map(json.loads, data.splitlines()))),
        ("OUT.JSON", json.loads),
        ("out.jsonl.gz", lambda data: list(map(json.loads, gzip.decompress(data).splitlines()))),
        ("out.csv", lambda data: list(csv.DictReader(data.decode().splitlines()))),
        ("out.tsv", lambda data: list(csv.DictReader(data.decode().splitlines(), delimiter="\t"))),
    ],
)
def test_a_withheld_summary_is_named_by_its_row_and_the_others_are_kept(
    finetuned, corpus, name, read
):
    article = (corpus / "synthetic.en-zh.test.source").read_text().splitlines()[0]
    Path("in.csv").write_text(f'id,text\n07,"{article}"\n08,"{GERMAN}"\n09,\n')
    flags = ["--input", "in.csv", "--field", "text", "--output", name, "--quiet"]
    result = mixlingual("summarize", finetuned, *flags, check=False)
    assert result.status == 3 and "withheld: in.csv, row 2: it is in German" in result.err

    records = read(Path(name).read_bytes())
    assert [(each["id"], bool(each["summary"])) for each in records] == [
        ("07", True),
        ("08", False),
        ("09", False),
    ]
    problems = records[1]["summary_problems"]
    (problem,) = json.loads(problems) if isinstance(problems, str) else problems
    assert problem["kind"] == "source_language" and "German" in problem["message"]
    assert not records[0]["summary_problems"] and not records[2]["summary_problems"]
    assert not hidden_files()
