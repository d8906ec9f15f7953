import csv
import datetime
import decimal
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_mixlingual import InputError
from fairseq_mixlingual.files.articles import Articles
from fairseq_mixlingual.files.documents.reading import read_document
from fairseq_mixlingual.files.records import RecordFile

SUMMARY = {"summary": "A", "summary_problems": []}


def summarized(path, format, fields=("text",), summarize=str.upper, field="summary"):
    output = io.BytesIO()
    with Articles(output, format, [field, f"{field}_problems"]) as articles:
        articles.add_records(RecordFile(path, fields=fields))
        for text in articles:
            articles.write({field: summarize(text), f"{field}_problems": []})
    return output.getvalue().decode()


def test_json_values_keep_their_type_and_spelling(save):
    line = (
        '{"id": 123456789012345678901, "x": [1.50, true, {"y": null}], "z": "\\ud83d", "text": "é"'
    )
    assert (
        summarized(save(line + "}", "a.jsonl"), "jsonl")
        == line + ', "summary": "É", "summary_problems": []}\n'
    )


def test_a_tables_cells_stay_text_and_none_is_lost(save):
    out = summarized(save(",n,n,text\n007,1e3,,a\n", "a.csv"), "jsonl")
    assert json.loads(out) == {"": "007", "n": "1e3", "n_3": "", "text": "a", **SUMMARY}


def test_a_csv_has_the_fields_of_every_record(save):
    records = [{"text": ["a", "b"]}, {"text": "c"}, {"n": -1.5, "text": "d", "in": {"de": [1]}}]
    out = summarized(save("\n".join(map(json.dumps, records)), "a.jsonl"), "csv")
    assert (
        out == "text,n,in.de,summary,summary_problems\r\n"
        '"a\nb",,,"A\nB",\r\nc,,,C,\r\nd,-1.5,[1],D,\r\n'
    )


def test_lines_and_numbered_columns_get_names(save):
    assert summarized(save("a\n\n"), "csv", ()) == "text,summary,summary_problems\r\na,A,\r\n,,\r\n"
    out = summarized(save("1\ta\n", "a.tsv"), "csv", ["2"])
    assert out == "column_1,column_2,summary,summary_problems\r\n1,a,A,\r\n"


def test_a_summary_stays_on_its_line(save):
    assert summarized(save('{"text": "a\\r\\nb"}', "a.jsonl"), "lines") == "A B\n"


def test_parquet_values_become_json(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    record = {"id": 2**62 + 1, "day": datetime.date(2020, 1, 2), "x": float("nan"), "text": "a"}
    parquet.write_table(pyarrow.Table.from_pylist([record]), tmp_path / "a.parquet")
    out = json.loads(summarized(tmp_path / "a.parquet", "jsonl"))
    assert out == {**record, "day": "2020-01-02", "x": None, **SUMMARY}


def test_parquet_values_keep_their_precision(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    moment = pyarrow.timestamp("ns", "Asia/Tokyo")
    columns = {
        "at": pyarrow.array([10**18 + 5], moment),
        "times": pyarrow.array(
            [[{"at": 10**18}, None]], pyarrow.list_(pyarrow.struct({"at": moment}))
        ),
        "took": pyarrow.array([1_500_000_001], pyarrow.duration("ns")),
        "share": pyarrow.array([0.3], pyarrow.float32()),
        "price": pyarrow.array([decimal.Decimal("0.00000020")], pyarrow.decimal128(12, 8)),
        "text": ["a"],
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    assert json.loads(summarized(tmp_path / "a.parquet", "jsonl")) == {
        "at": "2001-09-09T10:46:40.000000005+09:00",
        "times": [{"at": "2001-09-09T10:46:40+09:00"}, None],
        "took": "PT1.500000001S",
        "share": 0.3,
        "price": "0.00000020",
        "text": "a",
        **SUMMARY,
    }


def test_files_that_spell_a_column_differently_share_it(save):
    output = io.BytesIO()
    with Articles(output, "csv", list(SUMMARY)) as articles:
        for name, table in {
            "a.csv": "doc_id,text\n1,a\n",
            "b.csv": "TEXT;Doc ID\nb;2\nc;3\n",
        }.items():
            articles.add_records(RecordFile(save(table, name), fields=["text"]))
        for text in articles:
            articles.write(SUMMARY | {"summary": text.upper()})
    assert output.getvalue().split() == [
        b"doc_id,text,summary,summary_problems",
        b"1,a,A,",
        b"2,b,B,",
        b"3,c,C,",
    ]
    assert articles.where(2).endswith("b.csv, row 2")


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_cells_come_back_unchanged_from_a_table_that_was_written_here(save, format):
    cells = {"fax": "+33 1 23", "own": "'=kept", "text": "@all"}
    table = summarized(save(",".join(cells) + "\n" + ",".join(cells.values()), "a.csv"), format)
    record = json.loads(summarized(save(table, f"b.{format}"), "jsonl", field="again"))
    assert {name: record[name] for name in cells} == cells and record["again"] == "@ALL"


def test_whole_files_and_extra_fields(save):
    output, path = io.BytesIO(), save("a\r\nb\r\n")
    with Articles(output, "jsonl", [*SUMMARY, "candidates"]) as articles:
        articles.add_document(RecordFile(path), read_document(path, None, is_plain=True))
        with pytest.raises(InputError, match="'candidates' already"):
            Articles(output, "jsonl", [*SUMMARY, "candidates"]).add_records(
                RecordFile(save("a,candidates\nx,y\n", "a.csv"), fields=["a"])
            )
        articles.write(SUMMARY | {"summary": "s", "candidates": [{"text": "s", "score": -0.5}]})
    assert json.loads(output.getvalue()) == {
        "file": str(path),
        "text": "a\nb",
        "summary": "s",
        "summary_problems": [],
        "candidates": [{"text": "s", "score": -0.5}],
    }


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.text("=+-@'\"\t\n,; a中", max_size=4), min_size=1, max_size=5))
def test_no_cell_is_a_formula_and_every_text_reads_back(tmp_path_factory, texts):
    source, first, second = (
        tmp_path_factory.getbasetemp() / n for n in ("a.jsonl", "b.csv", "c.csv")
    )
    source.write_text("".join(json.dumps({"=k": text, "text": text}) + "\n" for text in texts))
    first.write_bytes(summarized(source, "csv", summarize=str).encode())
    second.write_bytes(summarized(first, "csv", field="again").encode())
    for row in csv.reader(io.StringIO(second.read_bytes().decode())):
        assert not any(cell.lstrip(" \n").startswith(tuple("=+-@")) for cell in row)
    rows = RecordFile(second, fields=["text", "summary"]).texts(unguard=True)
    assert [[cell.strip() for cell in row] for row in rows] == [[t.strip()] * 2 for t in texts]
