import csv
import json
from pathlib import Path

import pytest
from commands import mixlingual

LEAD = ("baseline", "lead", "--sentences", "1", "--lang", "de")
RECORDS = [
    {"id": "007", "text": "Es regnet, leider.\nWir bleiben.", "gold": "Es regnet, leider."},
    {"id": "008", "text": "=1+1 ist zwei. Gut.", "gold": "=1+1 ist zwei."},
]
JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name):
    if name.endswith("parquet"):
        table = pytest.importorskip("pyarrow").Table.from_pylist(RECORDS)
        pytest.importorskip("pyarrow.parquet").write_table(table, name)
    elif name.endswith("sv"):
        with open(name, "w", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, RECORDS[0], delimiter=";" if "csv" in name else "\t")
            writer.writeheader()
            writer.writerows(RECORDS)
    else:
        Path(name).write_text(JSONL)
    return name


def scores(*flags, **options):
    return json.loads(mixlingual("score", "--lang", "de", "--json", *flags, **options).out)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.parquet", "a.txt"])
def test_records_go_from_any_format_through_a_baseline_to_a_score(name):
    refusal = mixlingual("score", "--ref", save(name), "--hyp", name, "--lang", "de", check=False)
    assert "'id', 'text', 'gold'; name the text's field with --ref-field" in refusal.error
    out = ("--output", "out.csv", "--output-format", "csv")
    mixlingual(*LEAD, "--input", name, "--field", "text", *out)
    assert (
        Path("out.csv")
        .read_bytes()
        .endswith(b"008,'=1+1 ist zwei. Gut." + b",'=1+1 ist zwei." * 2 + b",\r\n")
    )
    sides = ("--ref", name, "--ref-field", "gold", "--hyp", "out.csv", "--hyp-field", "summary")
    assert scores(*sides, "--chrf")["chrf"]["score"] == 100


def test_one_pipe_can_hold_both_sides_and_a_second_system():
    out = mixlingual(*LEAD, "--field", "text", "--output-format", "jsonl", stdin=JSONL).out
    assert list(map(json.loads, out.splitlines())) == [
        {**r, "summary": r["gold"], "summary_problems": []} for r in RECORDS
    ]
    flags = "--ref - --ref-field gold --hyp - --hyp-field summary --compare - --compare-field text"
    result = scores(*flags.split(), stdin=out)
    assert result["rouge1"]["f"] == 100
    assert result["comparison"]["rouge1"]["difference"] == pytest.approx(100 - (75 + 800 / 9) / 2)


def test_a_format_is_for_the_files_that_it_can_describe():
    Path("hyp.csv").write_text("".join(record["gold"] + "\n" for record in RECORDS))
    sides = ("--ref", save("a.jsonl"), "--ref-field", "gold", "--hyp", "hyp.csv")
    assert scores(*sides, "--format", "text")["rouge1"]["f"] == 100


def test_a_glob_and_tuning_take_records_too():
    tune = ("--tune-on", save("a.csv"), save("b.jsonl"), "--field", "text", "--ref-field", "gold")
    result = mixlingual("baseline", "lead", "--lang", "de", *tune, "--input", "[ab].*")
    assert result.out.splitlines() == [record["gold"] for record in RECORDS] * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "standard input: this jsonl file has the fields 'id', 'text', 'gold'"),
        ("--field text --output-format csv --output-field Gold", "has a field 'gold' already"),
        ("--field text --output-field lead", "add --output-format"),
    ],
)
def test_a_refusal_writes_nothing(flags, message):
    result = mixlingual(*LEAD, *flags.split(), "--output", "out", stdin=JSONL, check=False)
    assert message in result.error
    assert not list(Path().iterdir())


def test_files2rouge_scores_no_records_as_prose():
    result = mixlingual("files2rouge", save("a.txt"), "a.txt", check=False)
    assert "--ref-field" in result.error
