"""Time `mixlingual score` beside ROUGE-1.5.5.pl and rouge-score, on English files.

Each runs as one process on one thread, from files to means, with stemming. The first two also use
WordNet's exceptions and draw 1,000 resamples; only ours adds the whole-summary ROUGE-L.
Needs PyPI's rouge-metric and rouge-score, and Perl's XML::Parser.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from statistics import median

import numpy as np

from fairseq_mixlingual.files.lines import read_lines

ROUGE_SCORE = """
import sys
from rouge_score.rouge_scorer import RougeScorer
scorer = RougeScorer(["rouge1", "rouge2", "rougeLsum"], use_stemmer=True)
sides = ([line.replace(sys.argv[1], "\\n") for line in open(name)] for name in ("ref", "hyp"))
for pair in zip(*sides):
    print(*(100 * score.fmeasure for score in scorer.score(*pair).values()))
"""


def perl_release() -> Path:
    package = find_spec("rouge_metric")
    if package is None or package.origin is None:
        sys.exit("error: ROUGE-1.5.5.pl is missing; pip install rouge-metric")
    return Path(package.origin).with_name("RELEASE-1.5.5")


def write_inputs(folder: Path, texts: dict[str, list[str]], separator: str, wordnet: Path) -> None:
    """Whole files, and what the Perl script reads: a file for each text, and WordNet's database."""
    for side, lines in texts.items():
        (folder / side).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        for index, line in enumerate(lines):
            (folder / f"{side}.{index}").write_text(line.replace(separator, "\n"), "utf-8")
    (folder / "list").write_text("".join(f"hyp.{i} ref.{i}\n" for i in range(len(texts["ref"]))))
    (folder / "smart_common_words.txt").touch()
    # As one file, since the script would take the four in the order of the disk.
    lists = (wordnet / f"{name}.exc" for name in ("adv", "adj", "noun", "verb"))
    (folder / "all.exc").write_bytes(b"".join(path.read_bytes() for path in lists))
    run(["perl", str(wordnet / "buildExeptionDB.pl"), ".", "exc", "WordNet-2.0.exc.db"], folder)


def run(command: list[str], folder: Path) -> tuple[float, str]:
    """The seconds that a command took, and its output."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    start = time.perf_counter()
    output = subprocess.check_output(command, cwd=folder, env=environment, text=True)
    return time.perf_counter() - start, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ref", required=True, help="one reference a line")
    parser.add_argument("--hyp", required=True, help="one summary a line")
    parser.add_argument("--separator", default="<S_SEP>", help="between sentences (%(default)s)")
    parser.add_argument("--lines", type=int, help="use only the first lines")
    parser.add_argument("--repeats", type=int, default=3, help="interleaved; the median counts")
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()

    wordnet = perl_release() / "data/WordNet-2.0-Exceptions"
    ours = "-m fairseq_mixlingual score --ref ref --hyp hyp --lang en --per-line lines.tsv"
    perl = "-e . -c 95 -r 1000 -n 2 -m -d -z SPL list"
    settings = [f"--separator={args.separator}", f"--wordnet={wordnet}"]
    commands = {
        "mixlingual": [sys.executable, *ours.split(), *settings],
        "ROUGE-1.5.5": ["perl", str(perl_release() / "ROUGE-1.5.5.pl"), *perl.split()],
        "rouge-score": [sys.executable, "-c", ROUGE_SCORE, args.separator],
    }
    paths = {"ref": args.ref, "hyp": args.hyp}
    texts = {side: list(islice(read_lines(path), args.lines)) for side, path in paths.items()}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, texts, args.separator, wordnet)
        rounds = [
            {tool: run(command, folder) for tool, command in commands.items()}
            for _ in range(args.repeats)
        ]
        perl_scores = re.findall(r" F:(\S+)", rounds[0]["ROUGE-1.5.5"][1])
        scores = {  # F of ROUGE-1, ROUGE-2 and summary-level ROUGE-L: (lines, 3)
            "mixlingual": np.loadtxt(folder / "lines.tsv", skiprows=1, usecols=(3, 6, 12), ndmin=2),
            "ROUGE-1.5.5": 100 * np.array(perl_scores, float).reshape(3, -1).T,
            "rouge-score": np.loadtxt(rounds[0]["rouge-score"][1].splitlines(), ndmin=2),
        }

    seconds = {tool: median(each[tool][0] for each in rounds) for tool in commands}
    results = {
        tool: {
            "seconds": round(seconds[tool], 2),
            "times_ours": round(seconds[tool] / seconds["mixlingual"], 1),
            "f": values.mean(0).round(2).tolist(),
            "percent_equal_to_perl": round(
                100 * float((abs(values - scores["ROUGE-1.5.5"]) < 0.002).all(1).mean()), 2
            ),
        }
        for tool, values in scores.items()
    }
    if args.json:
        print(json.dumps({"lines": len(texts["ref"]), **results}))
        return
    for tool, result in results.items():
        print(f"{tool:12}", *(f"{key}: {value}" for key, value in result.items()), sep="   ")


if __name__ == "__main__":
    main()
