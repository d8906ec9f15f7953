"""A `files2rouge` command for the tests, since the original is not on PyPI.

It hands the real ROUGE-1.5.5.pl what files2rouge does: a page of HTML for each line, listed in the
order of the file names. ROUGE_SCRIPT and ROUGE_EVAL_HOME say where the script and its data are.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("files", nargs=2, type=Path)
parser.add_argument("-e", default=".")
parser.add_argument("--args", default="-c 95 -r 1000 -n 2 -a")
parser.add_argument("-nm", action="store_true")
args = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    for side, path in zip(("model", "system"), args.files, strict=True):
        lines = path.read_text("utf-8").splitlines()
        for index, line in enumerate(lines):
            *ended, last = line.strip().split(f" {args.e}")
            sentences = [*(f"{text} {args.e}" for text in ended), last]
            page = "".join(f'<a name="1">[1]</a> <a href="#1" id=1>{s}</a>\n' for s in sentences)
            Path(folder, f"{side}.{index}.txt").write_text(page, "utf-8")
    pairs = sorted(f"system.{index}.txt model.{index}.txt\n" for index in range(len(lines)))
    Path(folder, "list").write_text("".join(pairs))
    flags = [*args.args.split(), *([] if args.nm else ["-m"]), "-z", "SEE", "list", "1"]
    subprocess.run(["perl", os.environ["ROUGE_SCRIPT"], *flags], cwd=folder, check=True)
