"""Turn a folder of experiments into tables, plots and a page of examples.

RUN_DIR is laid out as shell/experiments.sh writes it. Unfinished systems are left out.

  en-zh/test.source, test.target    a direction's articles and references
  en-zh/PAIRS/SYSTEM/test.txt       a system's outputs, after PAIRS fine-tuning pairs
  en-zh/PAIRS/SYSTEM/train.log      its log, from fairseq-train --log-format json
  pretraining/NAME/train.log        the log of a pre-training

The report is results.json, tables.md, tables.tex, plots as SVG, and index.html, which holds all
the tables and plots and needs no other file. Every system is compared with the one named
"pretrained" at the same number of pairs.
"""

import argparse
import logging
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_dir", type=Path, metavar="RUN_DIR", help="the folder of the experiments")
    add("--output", type=Path, metavar="DIR", help="where to write (default: RUN_DIR/report)")


def run(args: argparse.Namespace) -> None:
    output = args.output or args.run_dir / "report"
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; give --output a folder")

    from fairseq_mixlingual.evaluation.report.experiments.folder import read_experiments

    experiments = read_experiments(args.run_dir)

    from fairseq_mixlingual.evaluation.report.experiments.files import report_files

    files = report_files(experiments)
    output.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        with atomic_write(output / name) as file:
            file.write(text)
    logger.info(f"wrote {', '.join(files)} in {output}")
