"""Scores from the user's own copy of files2rouge, and so from the real ROUGE-1.5.5."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.files2rouge import evaluation_order
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge, Score
from fairseq_mixlingual.evaluation.scoring.tokenizers import EnglishTokenizer

_EOS = "|"  # ROUGE-1.5.5 does not count it
_PER_LINE = re.compile(r"(?m)^1 ROUGE-(\w) Eval (\d+)\.1 R:([\d.]+) P:([\d.]+) F:([\d.]+)$")


class InstalledFiles2Rouge:
    """Has files2rouge count the sentences and words that `rouge` finds."""

    def __init__(self, rouge: Rouge) -> None:
        if shutil.which("files2rouge") is None:
            raise InputError(
                "there is no files2rouge on PATH; install it from github.com/pltrdy/files2rouge, "
                "or leave out --backend, which gives the same scores"
            )
        self._rouge = rouge
        self._ids: dict[str, str] = {}
        self.signature = f"{rouge.signature}|backend:files2rouge"

    def score_lines(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> list[dict[str, Score]]:
        if any(len(line) > 1 for line in references):
            raise InputError("files2rouge takes one reference; give one --ref, or no --backend")
        files = [
            [self._sentences(text) for (text,) in references],
            [self._sentences(text) for text in hypotheses],
        ]
        split, whole = _run(files, f" {_EOS} ", "12L"), _run(files, " ", "L")
        return [
            {"rouge1": a["1"], "rouge2": a["2"], "rougeL": b["L"], "rougeLsum": a["L"]}
            for a, b in zip(split, whole, strict=True)
        ]

    def _sentences(self, text: str) -> list[str]:
        tokenizer = self._rouge.tokenizer
        sentences = [tokenizer.words(sentence) for sentence in self._rouge.sentences(text)]
        if not isinstance(tokenizer, EnglishTokenizer):  # ROUGE-1.5.5 would drop these letters
            sentences = [[self._id(word) for word in words] for words in sentences]
        # files2rouge refuses an empty line, where a lone mark scores 0.
        return [" ".join(words) for words in sentences if words] or ["-"]

    def _id(self, word: str) -> str:
        return self._ids.setdefault(word, str(len(self._ids)))


def _run(files: list[list[list[str]]], joint: str, metrics: str) -> list[dict[str, Score]]:
    """Score references and hypotheses, each a list of sentences to be joined with `joint`."""
    options = "-c 95 -r 10 -a -d" + (" -n 2" if "2" in metrics else "")
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("references", "hypotheses")]
        for path, texts in zip(paths, files, strict=True):
            path.write_text("".join(joint.join(text) + "\n" for text in texts), "ascii")
        command = ["files2rouge", *map(str, paths), "-e", _EOS, f"--args={options}"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")

    found = {
        (metric, int(number)): Score(*(100 * float(value) for value in (p, r, f)))
        for metric, number, r, p, f in _PER_LINE.findall(done.stdout)
    }
    order = evaluation_order(range(len(files[0])))
    if done.returncode or len(found) != len(metrics) * len(order):
        said = done.stderr.strip().rpartition("\n")[2] or "it did not print a score for every line"
        raise InputError(f"files2rouge failed ({said}); repair it, or leave out --backend")
    lines = {
        index: {metric: found[metric, number] for metric in metrics}
        for number, index in enumerate(order, 1)
    }
    return [lines[index] for index in sorted(lines)]
