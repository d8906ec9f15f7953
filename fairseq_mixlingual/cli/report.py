"""Write a page that compares systems, plots their training and shows their worst and best cases.

    mixlingual report run
    mixlingual report --input articles.txt --ref gold.txt --hyp mine.txt --hyp lead.txt --lang en

RUN_DIR is a run of `mixlingual train`, or a save folder of fairseq-train with a train.log; its page
is RUN_DIR/report.html. A folder of shell/experiments.sh gets the paper's tables and plots, in
RUN_DIR/report. Without RUN_DIR, name the files: the first --hyp is the main system, and the others
are compared with it.
"""

import argparse
import logging
import os
from collections import Counter
from pathlib import Path
from typing import Any

from fairseq_mixlingual.cli._line_files import check_distinct
from fairseq_mixlingual.cli._records import (
    add_check_arguments,
    add_format_arguments,
    add_ref_lists_argument,
    side_file,
)
from fairseq_mixlingual.errors import InputError

logger = logging.getLogger(__name__)

_TEXT_FLAGS = ("ref", "hyp", "lang", "input", "source_lang", "field", "ref_field", "hyp_field")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_dir", nargs="?", type=Path, metavar="RUN_DIR", help="the folder of a run")
    about = "the page, or a .md or .tex file for its table; for experiments, a folder"
    add("--output", type=Path, metavar="PATH", help=about)

    add("--check", action="store_true", help="add the share of supported sentences")
    add_check_arguments(parser)

    files = parser.add_argument_group("files, in place of RUN_DIR")
    add = files.add_argument
    add("--ref", metavar="FILE", help="the references")
    add("--hyp", action="append", metavar="[NAME=]FILE", help="a system's outputs; may be repeated")
    add("--lang", help="the language of the summaries, such as en or zh")
    add("--xlsum", action="store_true", help="give XL-Sum's ROUGE in the table")
    add("--input", metavar="FILE", help="the articles")
    add("-s", "--source-lang", metavar="LANG", help="their language, to find untranslated outputs")
    add("--log", action="append", type=Path, metavar="FILE", help="a JSON log; may be repeated")
    add("--field", metavar="NAME", help="the field or column that has the article")
    add("--ref-field", metavar="NAME", help="the field or column that has the reference")
    add_ref_lists_argument(files)
    add("--hyp-field", metavar="NAME", help="the same for each --hyp that is no .txt or .log file")
    add_format_arguments(files)


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.report.report import report

    given = [name for name in (*_TEXT_FLAGS, "log", "format", "encoding") if vars(args)[name]]
    if args.run_dir and given:
        flag = given[0].replace("_", "-")
        raise InputError(f"a folder brings its own files; leave out {args.run_dir} or --{flag}")
    has_texts = not (args.run_dir or args.log) or bool(set(given) & set(_TEXT_FLAGS))
    options = _read_texts(args) if has_texts else {}
    options |= {name: vars(args)[name] for name in ("xlsum", "check", "checker", "encoder")}
    report(args.run_dir, args.output, logs=args.log or (), **options)


def _read_texts(args: argparse.Namespace) -> dict[str, Any]:
    from fairseq_mixlingual.evaluation.report.inputs import read_test_set
    from fairseq_mixlingual.evaluation.report.report import page_path

    systems = _systems(args.hyp or [])
    if missing := [f"--{name}" for name in ("ref", "hyp", "lang") if not vars(args)[name]]:
        raise InputError(f"name the folder of a run, or give {' and '.join(missing)}")
    if args.field and not args.input:
        raise InputError("--field needs --input, which may be the same file as --ref")
    check_distinct(list({args.input, args.ref, *systems.values()}), page_path(args.output))
    # A baseline's plain lines may stand beside another system's records.
    plain = {path for path in systems.values() if path.lower().endswith((".txt", ".log"))}
    fieldless = plain if plain != set(systems.values()) else set()
    outputs = {
        name: side_file(args, path, None if path in fieldless else args.hyp_field, "--hyp-field")
        for name, path in systems.items()
    }
    articles = side_file(args, args.input, args.field, "--field") if args.input else None
    references = side_file(args, args.ref, args.ref_field, "--ref-field")
    texts = read_test_set(
        articles, references, outputs, args.source_lang, args.lang, args.ref_lists
    )
    return {
        "references": list(zip(texts.references, *texts.further_references, strict=True)),
        "outputs": texts.outputs,
        "articles": texts.articles,
        "lang": args.lang,
        "source_lang": args.source_lang,
    }


def _systems(values: list[str]) -> dict[str, str]:
    """Each file by its NAME; else by its stem, or by its path where two share a stem."""
    parts = [
        value.split("=", 1) if "=" in value and not os.path.exists(value) else ["", value]
        for value in values
    ]
    counts = Counter(name or Path(path).stem for name, path in parts)
    systems: dict[str, str] = {}
    for name, path in parts:
        name = name or (Path(path).stem if counts[Path(path).stem] == 1 else path)
        if name in systems:
            raise InputError(f"two systems are called {name}; give each a name, as --hyp NAME=FILE")
        systems[name] = path
    return systems
