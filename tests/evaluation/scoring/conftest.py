import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from scripts import require_perl

STEMS = (
    "accident agree analog argu care cat commun condition control decis digit electr fall fizz "
    "form gener hop infer oper poss rat relat revolut roll say sens sky trouble vil y yield"
)
ENDINGS = (
    "e s es ies sses ed eed ing y ational tional enci ancy izer bly ally ently ely ously ization "
    "ation ator alism iveness fulness ousness ality ivity bility logy icate ative alize icity ical "
    "ful ness al ance ence er ic able ible ant ement ment ent sion tion ou ism ate ity ous ive ize"
)
OTHERS = "the The a of was geese goose went going mice U.S. 3.5 1,000 $5 well-known don't café , --"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """`write("ref", *lines)` makes that file in the working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, *lines, encoding="utf-8"):
        Path(name).write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
        return name

    return write


@pytest.fixture
def english():
    """`english(lines, sides)`: for each line, texts that share a small set of words."""
    rng = random.Random(1)
    endings = ["", *ENDINGS.split()]

    def text(words):
        sentences = (rng.choices(words, k=rng.randint(1, 9)) for _ in range(rng.randint(1, 4)))
        return " ".join(" ".join(sentence) + " ." for sentence in sentences)

    def line(sides):
        stems = rng.choices(STEMS.split(), k=5) * 2
        words = [stem + "".join(rng.choices(endings, k=rng.randint(0, 2))) for stem in stems]
        words += rng.sample(OTHERS.split(), 5)
        return [text(words) for _ in range(sides)]

    return lambda lines, sides=2: [line(sides) for _ in range(lines)]


class Perl:
    """The real ROUGE-1.5.5.pl, with a data folder that has WordNet's exceptions and one without."""

    def __init__(self, release, folder):
        self.script = release / "ROUGE-1.5.5.pl"
        self.wordnet = release / "data/WordNet-2.0-Exceptions"
        self.folder = folder
        for name, extension in [("plain", "none"), ("wordnet", "exc")]:
            (folder / name).mkdir()
            (folder / name / "smart_common_words.txt").touch()
            build = ["buildExeptionDB.pl", ".", extension, folder / name / "WordNet-2.0.exc.db"]
            subprocess.run(["perl", *build], cwd=self.wordnet, check=True, capture_output=True)

    def score(self, lines, data="plain"):
        """P, R and F by ROUGE's metric letter, for lines of a hypothesis and its references.

        A text is a list of sentences.
        """
        names = [[f"{i}.{j}" for j in range(len(line))] for i, line in enumerate(lines)]
        for row, line in zip(names, lines, strict=True):
            for name, sentences in zip(row, line, strict=True):
                (self.folder / name).write_text("\n".join(sentences), "utf-8")
        (self.folder / "list").write_text("".join(" ".join(row) + "\n" for row in names))
        command = ["perl", self.script, "-e", data, *shlex.split("-n 2 -m -r 10 -d -z SPL list")]
        done = subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True)
        scores = [{} for _ in lines]
        pattern = r"ROUGE-(\w) Eval (\d+)\.X R:(\S+) P:(\S+) F:(\S+)"
        for metric, number, r, p, f in re.findall(pattern, done.stdout):
            scores[int(number) - 1][metric] = tuple(100 * float(value) for value in (p, r, f))
        return scores


@pytest.fixture(scope="session")
def perl(tmp_path_factory):
    package = require_perl()
    return Perl(Path(package.origin).with_name("RELEASE-1.5.5"), tmp_path_factory.mktemp("perl"))


@pytest.fixture
def install_files2rouge(tmp_path, monkeypatch):
    """Puts a shell script called files2rouge first on PATH."""

    def install(body):
        program = tmp_path / "bin/files2rouge"
        program.parent.mkdir()
        program.write_text(f"#!/bin/sh\n{body}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)

    return install


@pytest.fixture
def perl_files2rouge(perl, install_files2rouge, monkeypatch):
    monkeypatch.setenv("ROUGE_SCRIPT", str(perl.script))
    monkeypatch.setenv("ROUGE_EVAL_HOME", str(perl.folder / "plain"))
    script = Path(__file__).with_name("perl_files2rouge.py")
    install_files2rouge(f'exec {shlex.join([sys.executable, str(script)])} "$@"')
