import csv
import gzip
import io
import json
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_mixlingual import InputError
from fairseq_mixlingual.files.records import RecordFile, read_records

FIELDS = ["article text", "title"]
PAIRS = [("Rain, then sun", "雨"), ("Wind", "风")]
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def read(path, fields=FIELDS, **options):
    return list(read_records(path, fields=fields, **options))


def error(path, fields=FIELDS, **options):
    with pytest.raises(InputError) as caught:
        read(path, fields, **options)
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)
    return str(caught.value)


def pairs_of(alphabet):
    return st.lists(st.tuples(*[st.text(alphabet, max_size=5).map(str.strip)] * 2), max_size=6)


@pytest.mark.parametrize(
    "text",
    [
        'article text,title\n"Rain, then sun",雨\nWind,风',
        "id;Title ; ARTICLE_TEXT\r\n1;雨;Rain, then sun\r\n2;风;Wind\r\n\r\n",
        'Weather, "May\n\nsep=,\narticle text,title,\n"Rain, then sun",雨,\n\nWind,风,\n',
        '"article text", "title"\n"Rain, then sun", "雨"\n"Wind", "风"\n',
        'article text,title\r"Rain, then sun",雨\rWind,风\r',
        'article text\ttitle\n"Rain, then sun"\t雨\nWind\t风\n',
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "A.TSV"])
def test_tables_as_people_save_them_give_the_same_records(save, name, text):
    assert read(save(text, name)) == PAIRS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "雨\tRain, then sun\tcredit\n风\tWind\tcredit\n"),
        ("a.tsv", '"雨"\t"Rain, then sun"\n"风"\t"Wind"\n'),
        ("a.csv", "雨;Rain, then sun\n风;Wind\n"),
        ("a.jsonl", '["雨", "Rain, then sun"]\n["风", "Wind"]\n'),
    ],
)
def test_column_numbers_read_files_without_a_header(save, name, text):
    assert read(save(text, name), [2, "1"]) == PAIRS


@quick
@given(pairs=pairs_of('a中 ",;\n\u2028'), separator=st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([FIELDS, *pairs])
    assert read(path) == pairs


@quick
@given(pairs=pairs_of('a""\r'), header=st.booleans())
def test_stray_quotes_in_a_tsv_never_merge_or_shift_rows(tmp_path_factory, pairs, header):
    path = tmp_path_factory.getbasetemp() / "raw.tsv"
    rows = [FIELDS] * header + [("first", "row"), *pairs]
    path.write_bytes("".join(f"{a}\t{b}\n" for a, b in rows).encode())

    def unquoted(rows):
        return [[text.replace('"', "") for text in row] for row in rows]

    assert unquoted(read(path, FIELDS if header else [1, 2])) == unquoted(rows[header:])


def test_quotes_in_a_raw_tsv_are_text(save):
    pairs = [('"Go."', '"走。"'), ('"Stop," he said', '"停'), ('now"', '好"')]
    assert read(save("".join(f"{a}\t{b}\n" for a, b in pairs), "a.tsv"), [1, 2]) == pairs


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize(
    ("last", "quoted", "read_as"), [('"a ""b"""', "Go.", 'a "b"'), ('"a" b', '"Go."', '"a" b')]
)
def test_one_dialect_holds_for_a_whole_tsv(save, piped, last, quoted, read_as):
    text = "a\tb\n" + "x\ty\n" * 60 + '"Go."\ty\n' * 60 + f"{last}\ty\n"
    path = save(text)
    if piped:
        reader, writer = os.pipe()
        os.write(writer, text.encode())
        os.close(writer)
        path = f"/dev/fd/{reader}"
    assert read(path, ["a"], format="tsv") == [("x",)] * 60 + [(quoted,)] * 60 + [(read_as,)]


def test_a_quoted_tsv_needs_no_header(save):
    assert read(save('"a\nb"\tc\n"d"\te\n', "a.tsv"), [1, 2]) == [("a\nb", "c"), ("d", "e")]
    assert "line 3: expected 2" in error(save('"a\nb"\tc\nd\n', "a.tsv"), [1, 2])


def test_rows_may_end_in_cr_while_cells_hold_line_feeds(save):
    assert read(save('a,b\r"x\ny",z\rv,w\r', "a.csv"), ["a"]) == [("x\ny",), ("v",)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", '\n{"id": 1, "Text": "x"}\n'),
        ("a.hyp", "id,Text\n1,x\n"),
        ("a", '"id"\t"Text"\n1\tx\n'),
        ("a.csv", "A title\n\nid;Text\n1;x\n"),
    ],
)
def test_records_are_known_under_any_name(save, name, text):
    assert "has the fields 'id', 'Text'" in error(save(text, name), [])
    assert read(save(text, name), ["text"]) == [("x",)]
    assert read(save(text, name), [], format="text") == list(zip(text.splitlines()))


@pytest.mark.parametrize("name", ["file.txt", "file.json"])
@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_json_array_is_a_table(save, name, indent):
    path = save("\n" + json.dumps([{"a": "x ]"}, {"a": "y"}], indent=indent), name)
    assert "has the fields 'a'" in error(path, [])
    assert read(path, ["a"]) == [("x ]",), ("y",)]


def test_one_indented_object_is_not_prose(save):
    assert "one whole object on each line" in error(save('{\n"a": 1}'), [])


@pytest.mark.parametrize(
    "line",
    ['{"a": 1} is JSON.', "[1]", "[", "Text, title, summary", "a,b", "标题,正文", '["Go"] ok'],
)
def test_prose_that_resembles_a_record_is_prose(save, line):
    assert read(save(f"{line}\nMore.\n"), []) == [(line,), ("More.",)]


@pytest.mark.parametrize(
    "record",
    [{"p": {"a": ["x", "y"], "b": ["1", "2"]}}, {"p": [{"a": "x", "b": 1}, {"a": "y", "b": 2}]}],
)
def test_lists_can_be_paired_item_by_item(save, record):
    file = RecordFile(save(json.dumps(record), "a.jsonl"), fields=["p.a", "p.b"])
    assert list(file.paired_items()) == [("x", "1"), ("y", "2")]
    assert list(file.texts()) == [("x\ny", "1\n2")]


def test_lists_of_unequal_length_are_not_paired(save):
    file = RecordFile(save('{"a": ["x", "y"], "b": ["z"]}', "a.jsonl"), fields=["a", "b"])
    with pytest.raises(InputError, match=r"line 1: .*'a' has 2 and 'b' has 1"):
        list(file.paired_items())


def test_a_lone_carriage_return_stays_inside_its_cell(save):
    assert read(save("a,b\nx\ry,z\n", "a.csv"), ["a", "b"]) == [("x\ry", "z")]


def test_a_long_article_fits_in_a_cell(save):
    article = "word " * 300_000
    assert read(save(f"a,b\n{article},z\n", "a.csv"), ["a"]) == [(article,)]


def test_an_empty_row_keeps_its_place(save):
    assert read(save("a,b\n,\nx,y\n", "a.csv"), ["b"]) == [("",), ("y",)]
    assert read(save("b\n\ny\n", "a.csv"), ["b"]) == [("",), ("y",)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "Title\nid,a\n1,x\n", "line 2: no field 'b', only 'id', 'a'"),
        ("a.csv", "a,b,b\n", "line 1: 2 fields are called 'b'"),
        ("a.csv", 'a,b\n"x\ny",z\nx\n', "line 4: expected 2 cells separated by ',', found 1"),
        ("a.csv", "a,b\nx, y,z\n", "line 2: expected 2 cells separated by ',', found 3"),
        ("a.csv", 'a,b\nx,y\n"x,y\nx,y\n', "line 3: a quote is left open"),
        ("a.csv", 'a,b\n"x,y\n"x",y\n', "line 2: a quote is left open"),
        ("a.tsv", "a\tb\nx\ty\tz\n", "line 2: expected 2 cells"),
        ("a.jsonl", '{"a": "x", "b": "y"}\n\n{"a": "x"}', "line 3: no field 'b', only 'a'"),
        ("a.jsonl", '{"a": "x", "b": "y', "line 1: not JSON"),
        ("a.jsonl", '{"a": "x", "b": true}', "line 1: field 'b' holds a bool"),
        ("a.jsonl", '{"a": "x", "b": {"en": "y"}}', "such as 'b.en'"),
        ("a.jsonl", '{"a": "x", "b": "\\ud83d"}', "line 1: \\ud83d is half of a character"),
        ("a.jsonl", '"text"', "line 1: no field 'a'; expected an object"),
        pytest.param("a.jsonl", "[" * 100_000, "line 1: nested too deeply", id="deep"),
        ("a.json", '[\n{"a": "x", "b": "y"},\n{"a": "x"}\n]', "line 3: no field 'b'"),
        ("a.json", '[\n{"a": "x", "b": "y"}\n{"a": "x"}\n]', "line 3: not JSON"),
        ("a.json", '[\n{"a": "x", "b": "y"},\n', "line 2: not JSON"),
        ("a.txt", "a,b\n", "plain text has no fields"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(save, name, text, message):
    assert message in error(save(text, name), ["a", "b"])


def test_columns_are_numbered_from_one(save):
    assert "numbered from 1" in error(save("a\tb\n", "a.tsv"), [0, 1])


def test_a_table_is_not_read_as_plain_text_by_accident(save):
    path = save('{"a": "x"}\n', "a.jsonl")
    assert "has the fields 'a'" in error(path, [])
    assert read(path, [], format="text") == [('{"a": "x"}',)]
    assert "unknown format 'xml'" in error(path, format="xml")


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv", "a.jsonl"])
def test_an_empty_file_has_no_records(save, name):
    assert read(save("", name), [] if name == "a.txt" else FIELDS) == []


@pytest.mark.parametrize(
    ("value", "text"),
    [("null", ""), ("NaN", ""), ("1984", "1984"), ("1.50", "1.50"), ('["A.", "B."]', "A.\nB.")],
)
def test_json_values_become_text(save, value, text):
    assert read(save(f'{{"Outer": {{"a": {value}}}}}', "a.jsonl"), ["outer.a"]) == [(text,)]


@quick
@given(pairs=st.lists(st.tuples(st.text(), st.text()), max_size=4), escape=st.booleans())
def test_any_text_survives_json_lines(tmp_path_factory, pairs, escape):
    path = tmp_path_factory.getbasetemp() / "written.jsonl.gz"
    lines = [json.dumps(dict(zip(FIELDS, p, strict=True)), ensure_ascii=escape) for p in pairs]
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    assert read(path) == pairs


@pytest.fixture
def parquet():
    pyarrow, module = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    columns = {"Title": ["雨", None], "parts": [["A.", "B."], []], "pair": [{"en": "x"}, None]}
    file = io.BytesIO()
    module.write_table(pyarrow.table({**columns, "blob": [None, b"x"]}), file, row_group_size=1)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "compress"), [("a.parquet", bytes), ("a.parquet.gz", gzip.compress)]
)
def test_parquet_fields_work_as_json_fields_do(save, parquet, name, compress):
    records = read(save(compress(parquet), name), ["title", "parts", "pair.en"])
    assert records == [("雨", "A.\nB.", "x"), ("", "", "")]


def test_parquet_faults_are_named(save, parquet):
    assert "no field 'text', only 'Title'" in error(save(parquet, "a.parquet"), ["text"])
    assert "row 2: field 'blob' holds a bytes" in error(save(parquet, "a.parquet"), ["blob"])
    assert "not a whole Parquet file" in error(save(parquet[:-9], "a.parquet"))
    assert "not text but a Parquet file" in error(save(parquet), [])


def test_parquet_without_pyarrow_says_what_to_install(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in error(save("", "a.parquet"))
