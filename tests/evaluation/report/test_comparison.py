import json
import sys
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from pages import Page

from fairseq_mixlingual import InputError
from fairseq_mixlingual.evaluation.report.comparison import TestSet, compare
from fairseq_mixlingual.evaluation.report.comparison_page import write_report

MARKUP = '<script>alert("1")</script> {{ 1 + 1 }} &amp; </table><!--'
REFERENCE = "".join(map(chr, range(0x4E01, 0x4E01 + 25)))
# Output n keeps n of the reference's 25 characters, so its ROUGE-1 is 4n, and their mean is 48.
KEPT = [n * 7 % 25 for n in range(25)]
OUTPUTS = [REFERENCE[:n] + "龙" * (25 - n) for n in KEPT]


def report(folder, logs=(), **changes):
    outputs = {"model": OUTPUTS, "copy": OUTPUTS, "oracle": [REFERENCE] * 25}
    arguments = {
        "articles": [f"{MARKUP} {n}" for n in KEPT],
        "references": [REFERENCE] * 25,
        "outputs": outputs | {MARKUP: [MARKUP] * 25},
    }
    texts = TestSet(source_lang="en", target_lang="zh", **arguments | changes)
    write_report(folder / "report.html", compare(texts), texts, logs)
    return Page((folder / "report.html").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return report(tmp_path_factory.mktemp("page"))


def write_log(path):
    lines = []
    for update, loss, rouge in [(100, 6, 10), (200, 4, 30), (300, 5, 20)]:
        train = {"loss": loss - 1, "cls_loss": 3, "mt_loss": 2, "num_updates": update}
        valid = {"valid_loss": loss, "valid_rouge1": rouge, "valid_num_updates": update}
        lines += [f"| train_inner | {json.dumps(train)}\n", f"| valid | {json.dumps(valid)}\n"]
    path.parent.mkdir()
    path.write_text("".join(lines))
    return path


def test_every_system_is_compared_with_the_first(page):
    header, *rows = page.tables["All scores"]
    assert header[-1] == "ROUGE-1 vs model"
    assert [(row[0], row[1].split("(")[0], row[-1].split("(")[0]) for row in rows] == [
        ("model", "48.0", ""),
        ("copy", "48.0", "+0.0"),
        ("oracle", "100.0†", "+52.0†"),
        (MARKUP, "0.0†", "-48.0†"),
    ]
    text = " ".join("".join(page.texts).split())
    verdicts = (
        "It is not significantly different from copy. It is below oracle. It is above <script>"
    )
    assert f"model scores ROUGE-1 48.0 on 25 test pairs. {verdicts}" in text


def test_rates_stand_beside_those_of_the_references(page):
    rows = {row[0]: row[1:] for row in page.tables["Beside the references"]}
    assert rows["System"][3] == "Wrong language" and rows[MARKUP][3] == "100.0%"
    assert rows["References"] == ["25.0", "0.0%", "0.0%", "0.0%", "0.0%", "4.0%"]
    assert rows["model"][1] == f"{100 * sum(range(23)) / (25 * 23):.1f}%"


def test_worst_cases_come_first_and_then_the_best(page):
    shown = [int(text.split()[-1]) for text in page.texts if text.startswith(f"{MARKUP} ")]
    assert shown == [*range(10), *range(24, 14, -1)]
    assert page.texts.count("wrong language") == 20


@pytest.mark.parametrize("count", [1, 3])
def test_each_of_few_lines_is_shown_once_even_without_articles(tmp_path, count):
    outputs = {"model": OUTPUTS[:count]}
    page = report(tmp_path, articles=None, references=[REFERENCE] * count, outputs=outputs)
    assert [page.texts.count(text) for text in OUTPUTS[:count]] == [1] * count


def test_texts_and_names_stay_text_and_links_stay_on_the_page(page):
    assert "script" not in {tag for tag, _ in page.tags}
    anchors = {f"#{attrs['id']}" for _, attrs in page.tags if "id" in attrs}
    assert {attrs["href"] for _, attrs in page.tags if "href" in attrs} == anchors


def test_training_is_summed_up_and_plotted(tmp_path):
    logs = [write_log(tmp_path / name / "train.log") for name in ("first", "second")]
    page = report(tmp_path, outputs={"model": OUTPUTS}, logs=logs)
    figures = ["300", "4.00", "4.00 at update 200", "30.00 at update 200"]
    assert page.tables["Runs"][1:] == [["first", *figures], ["second", *figures]]
    (source,) = (attrs["src"] for _, attrs in page.tags if "src" in attrs)
    svg = ElementTree.fromstring(b64decode(source.removeprefix("data:image/svg+xml;base64,")))
    texts = {text.text for text in svg.iterfind(".//{*}text")}
    assert {"first", "second", "ROUGE-1", "CLS loss", "MT loss"} <= texts


def test_without_matplotlib_the_page_says_how_to_get_the_plots(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    page = report(tmp_path, outputs={"model": OUTPUTS}, logs=[write_log(tmp_path / "a/train.log")])
    assert page.tables["Runs"][1][:2] == ["a", "300"]
    assert "pip install 'fairseq-mixlingual[report]'" in "".join(page.texts)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outputs": {"short": ["甲"]}}, "1 outputs of 'short' but 25 references"),
        ({"articles": []}, "0 articles but 25 references"),
        ({"outputs": {}}, "one system's outputs"),
    ],
)
def test_texts_that_do_not_pair_are_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        report(tmp_path, **changes)
    assert not list(tmp_path.iterdir())
