import datetime
import zipfile

import pytest
from commands import mixlingual
from documents import workbook
from python_calamine import CalamineWorkbook

from fairseq_mixlingual import InputError
from fairseq_mixlingual.files.records import RecordFile, read_records


def test_a_sheet_as_users_save_it_reads_as_a_clean_table(tmp_path):
    rows = [["Articles of May"], [], [None, "ID", "Text "], [None, "007", 'a "b",\nc'], []]
    rows += [[None, 8, datetime.datetime(2024, 5, 1)], [None, 1.5, True]]
    path = workbook(tmp_path / "A.XLSX", notes=[["Read me"]], data=rows)
    assert list(read_records(path, fields=["id", "text"])) == [
        ("007", 'a "b",\nc'), ("8", "2024-05-01"), ("1.5", "TRUE"),
    ]  # fmt: skip


def test_what_is_ambiguous_or_damaged_is_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", train=[["text"], ["a"]], test=[["text"], ["b"]])
    with pytest.raises(InputError, match="'train', 'test' all have the fields; hide"):
        list(read_records(path, fields=["text"]))
    with pytest.raises(InputError, match="has the fields 'text'; name the text's field"):
        RecordFile(path).open()
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"a\.xlsx: it is damaged"):
        list(read_records(path, fields=["text"]))
    far = workbook(tmp_path / "far.xlsx", a=[["text"], *[[]] * 9000, [None] * 16000 + ["x"]])
    with pytest.raises(InputError, match="over the limit"):
        list(read_records(far, fields=["text"]))


def test_cells_stay_text_and_whole_on_the_way_out_and_in_again(tmp_path):
    texts = ["=1+1", "'=kept", "007", "http://127.0.0.1/a", "<r><t>x</t></r>", "word " * 8000]
    rows = "".join(f'"{text}",{n}\n' for n, text in enumerate(texts))
    (tmp_path / "a.csv").write_text("text,n\n" + rows)
    flags = ["--input", tmp_path / "a.csv", "--field", "text", "--output", tmp_path / "out.xlsx"]
    mixlingual("baseline", "lead", "--lang", "en", "--words", 2, *flags)
    header, *found = (
        CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    )
    assert header == ["text", "n", "summary", "summary_problems", "text (2)"]
    assert [row[0] + row[4] for row in found] == texts and found[0][1] == "0"
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in sheet and b"hyperlink" not in sheet
    _, records = RecordFile(tmp_path / "out.xlsx", fields=["text"]).records()
    assert [text for (text,), _ in records][:5] == texts[:5]


def test_a_sheet_is_scored(tmp_path):
    path = workbook(tmp_path / "a.xlsx", a=[["gold", "mine"], ["the cat sat", "the cat sat"]])
    flags = ["--ref", path, "--ref-field", "gold", "--hyp", path, "--hyp-field", "mine"]
    assert "100.00" in mixlingual("score", *flags, "--lang", "en").out
