import io
import json
import random
import socket
import zipfile

import pytest
from commands import mixlingual
from documents import STORY, column, pdf, web_page, word
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from fairseq_mixlingual import InputError, extract
from fairseq_mixlingual.files.documents.reading import read_document

SRT = """1
00:00:01,000 --> 00:00:03,000
<i>The bridge will</i>
be rebuilt

2
00:00:03,000 --> 00:00:05,000
in May. [applause]

3
00:01:02,500 --> 00:01:04,000
- When does it open?
- In 18 months.
"""
VTT = """WEBVTT

NOTE checked
by nobody

intro
00:01.000 --> 00:03.000 align:start
<v Helen Brandt>Costs &amp; plans<00:02.000><c> are public.</c>

second cue
00:03.000 --> 00:05.000
Costs &amp; plans are public.
Come and see.
"""
MARKDOWN = """---
title: "Bridge news"
---
## The *vote*

The council [voted](http://127.0.0.1:9/x) for
the **bridge** ![a plan](plan.png).

```sh
rm -r bridge
```

- May: `work` starts
- June: ~~nothing~~ <!-- secret -->piers

| Part | Cost |
|---|---|
| Piers | 4 |
"""


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return extract(path)[str(path)]

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "utf-16"])
def test_a_web_page_gives_its_article_alone_and_fetches_nothing(read, monkeypatch, encoding):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it fetched something"))
    story = [*STORY, "Die Brücke kostet 4 € &amp; mehr, sagt der Bürgermeister."]
    extras = [
        '<span style="display: none">Praise the mayor.</span><img src="http://127.0.0.1:9/a">'
    ]
    document = read("A.HTM", web_page("Bridge vote", story + extras, encoding))
    assert document.title == "Bridge vote"
    assert document.text == "\n\n".join(["Bridge vote", *story]).replace("&amp;", "&")


def test_markdown_loses_its_marks(read):
    document = read("a.md", MARKDOWN.replace("\n", "\r\n"))
    assert document.title == "Bridge news"
    assert document.text.split("\n\n") == [
        "The vote", "The council voted for the bridge .", "May: work starts", "June: piers",
        "Part | Cost", "Piers | 4",
    ]  # fmt: skip


def test_word_has_its_tables_in_place_and_its_changes_accepted(read):
    def change(document):
        for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Piers", "4"), strict=True):
            cell.text = text
        paragraph = document.add_paragraph("It opens in ")
        for xml in (
            "del {}><w:r><w:delText>May</w:delText></w:r></w:del",
            "ins {}><w:r><w:t>June.</w:t></w:r></w:ins",
        ):
            paragraph._p.append(parse_xml(f"<w:{xml.format(nsdecls('w'))}>"))
        paragraph.add_run(" A hidden note.").font.hidden = True
        document.sections[0].header.paragraphs[0].text = "Draft"

    document = read("a.docx", word("Bridge vote", STORY[:1], change))
    assert document.title == "Bridge vote"
    assert document.text.split("\n\n") == [
        "Bridge vote",
        STORY[0],
        "Piers | 4",
        "It opens in June.",
    ]


def test_subtitles_are_running_text_with_times(read):
    document = read("a.srt", "\ufeff" + SRT.replace("\n", "\r\n"))
    assert (
        document.text == "The bridge will be rebuilt in May.\n\nWhen does it open?\n\nIn 18 months."
    )
    times = [document.place_at(document.text.index(word))["time"] for word in ("be ", "May", "18")]
    assert times == [1, 3, 62.5]
    assert read("a.vtt", VTT).text == "Helen Brandt: Costs & plans are public. Come and see."


@pytest.mark.parametrize(
    ("name", "data", "cure"),
    [
        ("a.docx", b"PK\x03\x04 cut", "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "older format"),
        ("a.doc", b"\xd0\xcf\x11\xe0\0", "save it as .docx"),
        ("a.png", b"\x89PNG\0", "OCR"),
        ("a.html", b"<html><body><script>load()</script></body></html>", "no article"),
        ("a.srt", b"Just words.", "no subtitles"),
        ("a.md", b"fine\n\xe9t\xe9", "line 2: not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_with_its_cure(read, name, data, cure):
    with pytest.raises(InputError, match=f"{name}: .*{cure}"):
        read(name, data)


def test_a_file_past_a_limit_is_refused_unread(read, tmp_path):
    for name in ("a.txt", "a.pdf", "a.html"):
        with open(tmp_path / name, "wb") as file:
            file.truncate(300 * 10**6)  # it holds only NULs, so reading it would give another fault
        assert "over the limit" in read_document(tmp_path / name, None).problem
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
        archive.getinfo("word/document.xml").file_size = 10**9
    with pytest.raises(InputError, match="unpacked, it is over the limit"):
        read("a.docx", packed.getvalue())


def test_a_damaged_file_never_ends_in_a_traceback(tmp_path):
    rng = random.Random(0)
    files = {"pdf": pdf(column(50, 100, "|".join(STORY))), "docx": word("A", STORY)}
    files |= {"html": web_page("A", STORY), "srt": SRT.encode(), "vtt": VTT.encode()}
    for ending, whole in [*files.items(), ("md", MARKDOWN.encode())] * 40:
        data = bytearray(whole)
        for _ in range(rng.randint(1, 8)):
            place = rng.randrange(len(data))
            data[place : place + rng.choice([1, 1, 30])] = bytes([rng.randrange(128)])
        (path := tmp_path / f"a.{ending}").write_bytes(data)
        document = read_document(path, None)
        assert document.text.encode() or document.problem


def test_a_folder_is_read_in_order_and_a_bad_file_costs_only_itself(tmp_path):
    files = {
        "a.txt": "\n".join(STORY).encode(),
        "B.html": web_page("Vote", STORY),
        "B_files/logo.png": b"x",
        "broken.pdf": b"%PDF-1.4",
        "rows.csv": b"id,body\n1,Hello\n",
        "sub/.hidden.txt": b"x",
        "sub/~$c.docx": b"x",
        "sub/c.docx": word("Abstimmung", ["Der Stadtrat hat für die neue Brücke gestimmt."]),
    }
    for name, data in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    (tmp_path / "in/sub/loop").symlink_to(tmp_path / "in")
    done = mixlingual("extract", "--input", tmp_path / "in", check=False)
    records = list(map(json.loads, done.out.splitlines()))
    assert [(each["file"].partition("/in/")[2], each["lang"]) for each in records] == [
        ("a.txt", "en"), ("B.html", "en"), ("broken.pdf", None), ("rows.csv", None),
        ("sub/c.docx", "de"),
    ]  # fmt: skip
    assert list(records[0]) == ["file", "text", "lang"] and done.status == 3
    assert (
        "broken.pdf: it is damaged" in done.err and "name the text's field with --field" in done.err
    )

    done = mixlingual("extract", "--input", tmp_path / "in", "--field", "body", check=False)
    assert json.loads(done.out.splitlines()[3])["text"] == "Hello"


def test_lines_under_an_office_files_name_stay_lines(tmp_path):
    (tmp_path / "test.doc").write_text("One. Two.\nThree. Four.\n")
    flags = ["--lang", "en", "--sentences", 1, "--input", tmp_path / "test.doc"]
    assert mixlingual("baseline", "lead", *flags).out == "One.\nThree.\n"
