"""The manual's links lead somewhere, and the README's first screen runs as it is written."""

import re
import subprocess

import pytest
from public_models import needs
from scripts import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_has_its_page_and_heading(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        assert target.is_file() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[2:] if f"({page.relative_to(ROOT)})" not in readme] == []


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "README.md").read_text())


@pytest.mark.slow
def test_the_first_screen_prints_what_it_shows():
    """Its other two commands install the plugin and run these tests, which is how we got here."""
    needs("facebook/bart-large-cnn")
    install, summarize, test = re.split(r"(?m)^\$ ", blocks("console")[0])[1:]
    assert install.startswith("shell/install.sh .venv ") and test == "shell/test.sh\n"
    command, shown = summarize.strip().rsplit("\n", 1)
    done = subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"{shown}\n"), done.stderr


@pytest.mark.slow
@pytest.mark.usefixtures("forked_commands")
def test_the_papers_method_runs_with_fewer_updates(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where the forked commands run
    (script,) = (each for each in blocks("sh") if "fairseq-train" in each)
    script = script.replace("corpora.yaml", str(corpus / "corpora.yaml"))
    script = script.replace("--max-update 1000", "--max-update 2 --max-valid-steps 1")
    script = script.replace("--scoring", "--max-len-b 3 --scoring")
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0 and "rouge1 = " in done.stdout.splitlines()[-1], done.stderr
