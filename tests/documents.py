"""Documents as their programs save them, and a browser to look at pages with."""

import io
import os
import shutil
from contextlib import contextmanager

import docx
import pytest
import xlsxwriter

STORY = [
    "The town council voted on Monday to rebuild the old harbour bridge, which has been closed "
    "since a storm cracked two of its piers last winter.",
    "Work will start in May and last about 18 months.",
    "Until then, a ferry will cross the river every 20 minutes.",
    "Shop owners on both banks said that they had lost a third of their trade.",
    "The mayor, Helen Brandt, called the vote a relief for the whole town.",
]


def pdf(*pages):
    """Each page is a list of (x, y from the top, text), or of (x, y, text, size), in any order."""
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b""]
    objects.append(b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>")
    for lines in pages:
        drawn = b"".join(
            b"BT /F %d Tf %d %d Td <%s> Tj ET\n"
            % ((*size, 10)[0], x, 800 - y, text.encode("cp1252").hex().encode())
            for x, y, text, *size in lines
        )
        drawn = drawn or b"q 99 0 0 99 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"  # a scan
        objects.append(b"<</Length %d>>stream\n%s\nendstream" % (len(drawn), drawn))
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents %d 0 R"
            b"/Resources<</Font<</F 3 0 R>>>>>>" % len(objects)
        )
    kids = b" ".join(b"%d 0 R" % (5 + 2 * n) for n in range(len(pages)))
    objects[1] = b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(pages), kids)
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, each in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, each)
    trailer = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF"
    return data + table + trailer % (len(objects) + 1, len(data))


def column(x, y, text):
    """The lines of a text, which are separated by |."""
    return [(x, y + 12 * n, line) for n, line in enumerate(text.split("|"))]


def word(title, paragraphs, change=lambda document: None):
    document, file = docx.Document(), io.BytesIO()
    document.add_heading(title, 0)
    for each in paragraphs:
        document.add_paragraph(each)
    change(document)
    document.save(file)
    return file.getvalue()


def web_page(title, paragraphs, encoding="utf-8"):
    body = "".join(f"<p>{each}</p>" for each in paragraphs)
    return (
        f'<!DOCTYPE html><html><head><meta charset="{encoding}"><title>{title}</title>'
        "<script>var tracker = 1;</script></head><body>"
        '<nav><a href="/">Home</a> <a href="/sport">Sport</a></nav>'
        f"<article><h1>{title}</h1>{body}</article>"
        "<footer>All rights reserved.</footer></body></html>"
    ).encode(encoding)


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


@contextmanager
def chromium(profile):
    from selenium import webdriver

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        assert not os.environ.get("MIXLINGUAL_REQUIRE_BROWSER")
        pytest.skip("it needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync" + " no-sandbox" * (os.geteuid() == 0)
    for flag in [*flags.split(), f"user-data-dir={profile}"]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser
