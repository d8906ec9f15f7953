import json
import os
import subprocess
import sys
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from commands import mixlingual
from markdown_it import MarkdownIt
from pages import Page

LINES = 12
ARTICLE = '<script>alert("1")</script> &amp; </table><!--'
ODD = r"_新<img src=x>|$a^b$ *[c](d)* `e` &lt; \f 5% #{~}--"
# Against the reference 甲乙丙丁, these have a ROUGE-1 of 100, 75, 50, 25 and 0.
OUTPUTS = {100: "甲乙丙丁", 75: "甲乙丙戊", 50: "甲乙戊己", 25: "甲戊己庚", 0: "戊己庚辛"}


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_log(folder, objectives, updates=3):
    losses = ({f"{name}_loss": 5 + n * 7 % 11 for name in objectives} for n in range(updates))
    records = (json.dumps({**each, "num_updates": n + 1}) for n, each in enumerate(losses))
    write(folder / "train.log", (f"12:00:00 | INFO | train_inner | {each}" for each in records))


def make_run(run, scores):
    write(run / "en-zh/test.source", [ARTICLE, *(f"Article {n}." for n in range(1, LINES))])
    write(run / "en-zh/test.target", [OUTPUTS[100]] * LINES)
    for system, score in scores.items():
        write(run / "en-zh" / system / "test.txt", [OUTPUTS[score]] * LINES)
    return run


def make_report(run):
    scores = {"100/pretrained": 50, "100/scratch": 0, f"100/{ODD}": 75, "20/constant": 25}
    scores |= {"1000/pretrained": 100, "1000/scratch": 25, "1000/no-mt": 100, "1000/tetran": 50}
    scores |= {"1000/scratch/trial-0": 0, "old/scratch": 0, "1000/.copy": 0}  # none is a system
    make_run(run, scores)
    write(run / "data-bin/1000/scratch/test.txt", ["not a direction"])
    write(run / "zh-en/test.source", ["文章。"] * 3)
    write(run / "zh-en/test.target", ["Cats run. Dogs sit.", "A red door", "Rain falls"])
    write(run / "zh-en/500/pretrained/test.txt", ["Dogs sit. A cat runs.", "A door", ""])
    write(run / "zh-en/500/scratch/test.txt", ["Dogs", "<b>red</b>", "下雨"])
    write_log(run / "en-zh/100" / ODD, ["cls"])
    write_log(run / "en-zh/5000/unfinished", ["cls"])
    for name in ("full", "no-ms", "no-mt", "no-mlm-dae", "no-cmlm"):
        write_log(run / "pretraining" / name, ["mlm", "dae", "ms", "cmlm", "mt"], updates=2000)
    mixlingual("report", run)


@pytest.fixture(scope="module")
def report(once):
    return once("experiments-report", make_report) / "report"


def read(path):
    return path.read_text(encoding="utf-8")


def rows_of(report):
    rows = json.loads(read(report / "results.json"))
    return {(row["direction"], row["pairs"], row["system"]): row for row in rows}


def markdown_page(report):
    return Page(MarkdownIt("js-default", {"html": True}).render(read(report / "tables.md")))


def texts_of(svg):
    return {text.text for text in ElementTree.parse(svg).iterfind(".//{*}text")}


def test_results_hold_the_finished_systems_and_no_others(report):
    found = {key[1:]: row["rouge1"] for key, row in rows_of(report).items() if key[0] == "en-zh"}
    assert found == {
        (20, "constant"): 25,
        (100, "pretrained"): 50,
        (100, "scratch"): 0,
        (100, ODD): 75,
        (1000, "pretrained"): 100,
        (1000, "scratch"): 25,
        (1000, "no-mt"): 100,
        (1000, "tetran"): 50,
    }


def test_systems_are_compared_with_pretrained_at_the_same_size(report):
    rows = rows_of(report)
    assert rows["en-zh", 100, ODD]["comparison"]["rouge1"]["difference"] == 25
    assert rows["en-zh", 1000, "scratch"]["comparison"]["rouge1"]["difference"] == -75
    assert rows["en-zh", 20, "constant"]["comparison"] is None
    assert rows["en-zh", 100, "pretrained"]["comparison"] is None


def test_a_row_equals_the_score_command(report):
    folder = report.parent / "zh-en"
    flags = ["--ref", folder / "test.target", "--hyp", folder / "500/scratch/test.txt", "--json"]
    flags += ["--compare", folder / "500/pretrained/test.txt", "--lang", "en"]
    scores = json.loads(mixlingual("score", *flags).out)
    scores |= {name: value["f"] for name, value in scores.items() if name.startswith("rouge")}
    names = {"system": "scratch", "direction": "zh-en", "pairs": 500}
    assert rows_of(report)["zh-en", 500, "scratch"] == names | scores


def test_tables_follow_the_paper(report):
    tables = markdown_page(report).tables
    labels = {title: [row[:-5] for row in rows[1:]] for title, rows in tables.items()}
    assert labels == {
        "Systems, en-zh, 1,000 pairs": [["TETran"], ["Scratch (NCLS)"], ["Pre-trained"]],
        "Ablations, en-zh, 1,000 pairs": [
            *(["Pre-trained"], ["Without MT"], ["Without any pre-training"])
        ],
        "Low resource, en-zh": [
            ["20", "Constant output"],
            *(["100", "Scratch (NCLS)"], ["100", "Pre-trained"], ["100", ODD]),
            *(["1,000", "Scratch (NCLS)"], ["1,000", "Pre-trained"]),
        ],
        "Systems, zh-en, 500 pairs": [["Scratch (NCLS)"], ["Pre-trained"]],
    }


def test_only_significant_differences_get_a_dagger(report):
    _, _, same, worse = markdown_page(report).tables["Ablations, en-zh, 1,000 pairs"]
    assert (same[1], same[-1]) == ("100.0 (100.0, 100.0)", "+0.0 (+0.0, +0.0)")
    assert (worse[1], worse[-1]) == ("25.0† (25.0, 25.0)", "-75.0† (-75.0, -75.0)")


def test_page_has_the_same_tables(report):
    tables = Page(read(report / "index.html")).tables
    for title, rows in markdown_page(report).tables.items():
        assert str(tables[title]).replace(" ", "") == str(rows).replace(" ", "")


def test_texts_and_names_stay_text_on_the_page(report):
    page = Page(read(report / "index.html"))
    assert {ARTICLE, ODD, "<b>red</b>", OUTPUTS[75]} <= set(page.texts)
    assert "script" not in {tag for tag, _ in page.tags}


def test_page_holds_its_plots_and_links_to_nothing_else(report):
    tags = Page(read(report / "index.html")).tags
    sources = [attrs["src"] for _, attrs in tags if "src" in attrs]
    plots = {b64decode(source.removeprefix("data:image/svg+xml;base64,")) for source in sources}
    assert plots == {path.read_bytes() for path in report.glob("*.svg")}
    anchors = {f"#{attrs['id']}" for _, attrs in tags if "id" in attrs}
    assert {attrs["href"] for _, attrs in tags if "href" in attrs} == anchors


def test_names_stay_text_in_latex(report):
    name = (
        r"\_新\textless{}img src=x\textgreater{}\textbar{}\$a\textasciicircum{}b\$ {*}{[}c](d){*} "
        r"`e` \&lt; \textbackslash{}f 5\% \#\{\textasciitilde{}\}-{}-"
    )
    assert rf"100 & {name} & $\mathbf{{75.0}}" in read(report / "tables.tex")


def test_plots_are_small_and_name_what_they_show(report):
    assert max(path.stat().st_size for path in report.glob("*.svg")) < 100_000
    figure = texts_of(report / "low-resource.svg")
    assert {"en-zh", "zh-en", "Pre-trained", "Constant output", ODD, "1,000"} <= figure
    assert not {"TETran", "Without MT"} & figure
    objectives = {"MLM", "DAE", "MS", "CMLM", "MT"}
    assert objectives | {"All objectives"} <= texts_of(report / "loss-pretraining.svg")
    assert {"CLS, 100 pairs", ODD} <= texts_of(report / "loss-en-zh.svg")


def test_same_run_gives_the_same_files(report, tmp_path):
    result = mixlingual("report", report.parent, "--output", tmp_path / "new/folder")
    assert "Warning" not in result.err
    again = {path.name: path.read_bytes() for path in (tmp_path / "new/folder").iterdir()}
    assert again == {path.name: path.read_bytes() for path in report.iterdir()}


def test_pretraining_alone_gives_its_losses(tmp_path):
    write_log(make_run(tmp_path, {}) / "pretraining/full", ["mt"], updates=1)
    mixlingual("report", tmp_path)
    report = tmp_path / "report"
    assert sorted(os.listdir(report)) == ["index.html", "loss-pretraining.svg", "results.json"]
    assert rows_of(report) == {}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_unprintable_name_is_spelt_out(tmp_path):
    mixlingual("report", make_run(tmp_path, {os.fsdecode(b"0/a\n\x01\xff"): 50}))
    assert r"a\n\x01\udcff" in texts_of(tmp_path / "report/low-resource.svg")


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("100/scratch/test.txt", ["甲"] * 11, "scratch/test.txt has 11 lines but"),
        ("100/scratch/test.txt", ["甲"] * 13, "scratch/test.txt has 13 lines but"),
        ("test.source", ["An article."], "test.source has 1 lines but"),
        ("test.target", ["Not Chinese"] * LINES, "must be ARTICLE-SUMMARY"),
        ("test.target", None, "test.target is missing"),
    ],
)
def test_bad_file_is_named_and_nothing_is_written(tmp_path, name, lines, message):
    path = make_run(tmp_path, {"100/scratch": 50}) / "en-zh" / name
    path.unlink()
    if lines:
        write(path, lines)
    assert message in mixlingual("report", tmp_path, check=False).error
    assert not (tmp_path / "report").exists()


def test_wrong_folders_are_refused(tmp_path):
    assert "has no outputs" in mixlingual("report", tmp_path, check=False).error
    assert "is not a folder" in mixlingual("report", tmp_path / "typo", check=False).error
    assert "is a file" in mixlingual("report", tmp_path, "--output", __file__, check=False).error


def run_without(module, *args):
    code = f"import sys; sys.modules[{module!r}] = None; import fairseq_mixlingual.cli as cli"
    command = [sys.executable, "-c", f"{code}; sys.exit(cli.main())", "report", *args]
    return subprocess.run(command, capture_output=True, text=True)


def test_without_matplotlib_there_are_tables_and_the_name_of_the_extra(tmp_path):
    result = run_without("matplotlib", make_run(tmp_path, {"100/constant": 25}))
    assert result.returncode == 0, result.stderr
    assert "fairseq-mixlingual[report]" in result.stderr
    assert "fairseq-mixlingual[report]" in read(tmp_path / "report/index.html")
    assert rows_of(tmp_path / "report") and not list(tmp_path.glob("report/*.svg"))


def test_report_needs_no_torch(tmp_path):
    result = run_without("torch", make_run(tmp_path, {"100/constant": 25}))
    assert result.returncode == 0, result.stderr
    assert rows_of(tmp_path / "report")["en-zh", 100, "constant"]["rouge1"] == 25
