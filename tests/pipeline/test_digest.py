import html
import json
import sys

import pytest
from commands import mixlingual
from documents import STORY, chromium, column, pdf, web_page
from pages import Page

MARKUP = '<script>document.title = "run"</script><img src=x> & {{ 1 + 1 }}'
ARABIC = "صوت مجلس المدينة يوم الاثنين على إعادة بناء جسر الميناء القديم. سيبدأ العمل في مايو."


@pytest.fixture(scope="module")
def inbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inbox")
    pages = column(50, 100, STORY[1]), column(50, 100, f"{STORY[2]}|{STORY[3]}")
    (folder / "a.pdf").write_bytes(pdf(*pages))
    (folder / "b <i>.html").write_bytes(
        web_page(html.escape(MARKUP), [*STORY, html.escape(MARKUP)])
    )
    (folder / "c.txt").write_text(ARABIC)
    (folder / "d.pdf").write_bytes(b"%PDF")
    (folder / ".last.py").write_text(
        "import sys\nfor line in sys.stdin: print(line.strip().split('. ')[-1])"
    )
    return folder


def summarize(inbox, output, *flags):
    """With a model that writes each text's last sentence."""
    model = f"{sys.executable} {inbox / '.last.py'}"
    flags = ["--objective", "ms", "--input", inbox, "--output", output, *flags]
    done = mixlingual("summarize", model, *flags, check=False)
    assert done.status == 3 and "d.pdf: it is damaged" in done.err, done.err
    return output


def test_a_record_has_its_sources_with_their_page(inbox, tmp_path):
    lines = summarize(inbox, tmp_path / "out.jsonl", "--evidence").read_text().splitlines()
    first, *_, broken = map(json.loads, lines)
    start = first["text"].index(STORY[3])
    source = {"text": STORY[3], "start": start, "end": start + len(STORY[3]), "page": 2}
    assert first["summary_evidence"] == [{"sentence": STORY[3], "sources": [source]}]
    assert (broken["summary"], broken["summary_problems"][0]["kind"]) == ("", "unreadable")


def test_markup_stays_text_and_a_digest_in_the_folder_is_no_document(inbox):
    first = summarize(inbox, inbox / "digest.html").read_text()
    assert summarize(inbox, inbox / "digest.html").read_text() == first
    page = Page(first)
    assert not {tag for tag, _ in page.tags} & {"script", "img", "i", "link"}
    assert any(MARKUP in text for text in page.texts)


@pytest.mark.slow
def test_choosing_a_sentence_shows_its_evidence(inbox, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    with chromium(tmp_path / "profile") as browser:
        phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        browser.get(summarize(inbox, tmp_path / "digest.html").as_uri())

        def find(selector):
            return browser.find_element("css selector", selector)

        assert not find("#d1 mark").is_displayed()
        find("#d1 summary").click()
        assert find("#d1 mark").text == STORY[3] and find("#d1 .place").text == "Page 2"
        ActionChains(browser).send_keys(Keys.TAB, Keys.ENTER).perform()
        assert find("#d2 mark").is_displayed() and MARKUP in find("#d2").text
        assert find("#d3 details").value_of_css_property("direction") == "rtl"
        assert "damaged" in find("article.skipped").text and browser.title == "Digest"
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
