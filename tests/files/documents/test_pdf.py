import pytest
from documents import chromium, column, pdf

from fairseq_mixlingual import InputError, extract
from fairseq_mixlingual.files.documents import pdf as reader

LEFT = (
    "The council voted on Monday to re-|build the old harbour bridge, which|"
    "a storm had closed. A well-known|firm will do the work, and a well-"
)
RIGHT = (
    "known architect has drawn plans for|it. Until then a ferry will cross|"
    "the river every twenty minutes, as|it did before there was any bridge"
)
WHOLE = (
    "The council voted on Monday to rebuild the old harbour bridge, which a storm had closed. A "
    "well-known firm will do the work, and a well-known architect has drawn plans for it. Until "
    "then a ferry will cross the river every twenty minutes, as it did before there was any bridge"
)


@pytest.fixture
def read(tmp_path):
    def read(data):
        (path := tmp_path / "a.pdf").write_bytes(data)
        return extract(path)[str(path)]

    return read


@pytest.mark.parametrize("is_drawn_by_rows", [False, True])
def test_two_columns_are_read_in_order_and_words_are_rejoined(read, is_drawn_by_rows):
    lines = column(50, 120, LEFT) + column(320, 120, RIGHT)
    lines = sorted(lines, key=lambda line: line[1]) if is_drawn_by_rows else lines
    document = read(pdf([(120, 70, "The harbour bridge is to be rebuilt", 16), *lines]))
    assert document.title == "The harbour bridge is to be rebuilt"
    assert document.text == f"{document.title}\n\n{WHOLE}"


def test_a_sentence_runs_on_past_heads_numbers_and_footnotes_and_keeps_its_page(read):
    def page(number, lines):
        return [(50, 30, f"Town Gazette, issue {number + 6}"), *lines, (300, 770, str(number))]

    note = (50, 200, "1 It was built in 1887.", 7)
    pages = page(1, [*column(50, 120, LEFT), note]), page(2, column(50, 120, RIGHT + "."))
    document = read(pdf(*pages))
    assert document.text == f"{WHOLE}.\n\n1 It was built in 1887."
    places = (document.place_at(document.text.index(word)) for word in ("firm", "ferry"))
    assert list(places) == [{"page": 1}, {"page": 2}]


def test_references_are_left_out_but_not_an_appendix(read):
    cited = (
        "References|Abel, K. 1999. Piers in storms. In|Bridges, pages 3-9.|Boll, M. 2004. Ferries."
    )
    lines = column(50, 100, "The bridge is closed.") + column(50, 130, cited)
    text = read(pdf(lines + column(50, 200, "Appendix A|The plans are on view."))).text
    assert text.split() == [
        "The",
        "bridge",
        "is",
        "closed.",
        "Appendix",
        "A",
        "The",
        "plans",
        "are",
        "on",
        "view.",
    ]


def test_a_scan_is_refused_and_a_scanned_page_is_named(read):
    with pytest.raises(InputError, match=r"a\.pdf: it has no text.*ocrmypdf"):
        read(pdf([]))
    assert read(pdf(column(50, 100, LEFT), [])).problem.startswith("1 of its 2 pages")


def test_damage_a_password_and_too_many_pages_each_get_their_cure(read, monkeypatch):
    whole = pdf(column(50, 100, LEFT), column(50, 100, RIGHT))
    key = b"<" + b"ab" * 32 + b">"
    locked = b"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O%s/U%s>>/Root" % (key, key)
    monkeypatch.setattr(reader, "MAX_PAGES", 1)
    for data, cure in [
        (whole[:200], "damaged"),
        (b"", "empty"),
        (whole.replace(b"/Root", locked), "encrypted"),
        (whole, "2 pages are over the limit of 1"),
    ]:
        with pytest.raises(InputError, match=cure):
            read(data)


@pytest.mark.slow
def test_what_a_browser_prints_comes_back_in_any_direction(read, tmp_path):
    import base64

    texts = {
        "ltr": "Der Stadtrat hat für den Wiederaufbau der größten Hafenbrücke gestimmt. " * 9,
        "rtl": "המועצה הצביעה ביום שני לבנות מחדש את גשר הנמל בתוך 18 חודשים בערך. " * 9,
    }
    with chromium(tmp_path / "profile") as browser:
        for direction, text in texts.items():
            page = f'<meta charset="utf-8"><p dir="{direction}" style="columns: 2">{text}'
            (tmp_path / "a.html").write_text(page)
            browser.get((tmp_path / "a.html").as_uri())
            assert read(base64.b64decode(browser.print_page())).text.split() == text.split()
