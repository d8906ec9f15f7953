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

from fairseq_mixlingual.cli._line_files import check_distinct
from fairseq_mixlingual.cli._records import add_format_arguments, add_ref_lists_argument, side_file
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write

logger = logging.getLogger(__name__)

_TEXT_FLAGS = ("ref", "hyp", "lang", "input", "source_lang", "field", "ref_field", "hyp_field")
_SUFFIXES = (".html", ".md", ".tex")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run_dir", nargs="?", type=Path, metavar="RUN_DIR", help="the folder of a run")
    about = "the page, or a .md or .tex file for its table; for experiments, a folder"
    add("--output", type=Path, metavar="PATH", help=about)

    files = parser.add_argument_group("files, in place of RUN_DIR")
    add = files.add_argument
    add("--ref", metavar="FILE", help="the references")
    add("--hyp", action="append", metavar="[NAME=]FILE", help="a system's outputs; may be repeated")
    add("--lang", help="the language of the summaries, such as en or zh")
    add("--input", metavar="FILE", help="the articles")
    add("-s", "--source-lang", metavar="LANG", help="their language, to find untranslated outputs")
    add("--log", action="append", type=Path, metavar="FILE", help="a JSON log; may be repeated")
    add("--field", metavar="NAME", help="the field or column that has the article")
    add("--ref-field", metavar="NAME", help="the field or column that has the reference")
    add_ref_lists_argument(files)
    add("--hyp-field", metavar="NAME", help="the same for each --hyp that is no .txt or .log file")
    add_format_arguments(files)


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.report.experiments.folder import holds_experiments

    if args.run_dir is None:
        return _report_files(args)
    if given := [name for name in (*_TEXT_FLAGS, "log", "format", "encoding") if vars(args)[name]]:
        flag = given[0].replace("_", "-")
        raise InputError(f"a folder brings its own files; leave out {args.run_dir} or --{flag}")
    if not args.run_dir.is_dir():
        raise InputError(f"{args.run_dir} is not a folder; name a run, or give --ref and --hyp")
    if args.output and args.output.is_file() and args.output.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{args.output} is a file, and no page; give --output another name")
    if holds_experiments(args.run_dir):
        return _report_experiments(args.run_dir, args.output or args.run_dir / "report")
    return _report_run(args.run_dir, _page_path(args.output or args.run_dir))


def _report_experiments(folder: Path, output: Path) -> None:
    from fairseq_mixlingual.evaluation.report.experiments.files import report_files
    from fairseq_mixlingual.evaluation.report.experiments.folder import read_experiments

    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; give --output a folder")
    files = report_files(read_experiments(folder))
    output.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        with atomic_write(output / name) as file:
            file.write(text)
    logger.info(f"wrote {', '.join(files)} in {output}")


def _report_run(folder: Path, page: Path) -> None:
    from fairseq_mixlingual.evaluation.report import comparison_page, inputs

    logs = inputs.logs_in(folder)
    read = [folder / "test.jsonl", folder / "scores.json", *folder.glob("outputs/*.txt")]
    check_distinct([folder, *logs, *read], page)
    if scored := inputs.read_run(folder):
        comparison_page.write_report(page, *scored, logs)
    elif logs:
        inputs.check_logged(logs)
        comparison_page.write_training_report(page, logs)
    else:
        raise InputError(
            f"{folder} has no outputs and no train.log; name a run of `mixlingual train`, "
            "fairseq-train or shell/experiments.sh, or give --ref and --hyp"
        )
    logger.info(f"wrote {page}")


def _report_files(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.evaluation.report import comparison_page, inputs
    from fairseq_mixlingual.evaluation.report.comparison import compare

    logs, systems, page = args.log or [], _systems(args.hyp or []), _page_path(args.output)
    has_texts = not logs or any(vars(args)[name] for name in _TEXT_FLAGS)
    missing = [f"--{name}" for name in ("ref", "hyp", "lang") if not vars(args)[name]]
    if has_texts and missing:
        raise InputError(f"name the folder of a run, or give {' and '.join(missing)}")
    if args.field and not args.input:
        raise InputError("--field needs --input, which may be the same file as --ref")
    check_distinct(list({args.input, args.ref, *systems.values(), *map(str, logs)}), str(page))
    for log in logs:
        inputs.check_logged([log])
    if has_texts:
        # A baseline's plain lines may stand beside another system's records.
        plain = {path for path in systems.values() if path.lower().endswith((".txt", ".log"))}
        fieldless = plain if plain != set(systems.values()) else set()
        outputs = {
            name: side_file(
                args, path, None if path in fieldless else args.hyp_field, "--hyp-field"
            )
            for name, path in systems.items()
        }
        articles = side_file(args, args.input, args.field, "--field") if args.input else None
        references = side_file(args, args.ref, args.ref_field, "--ref-field")
        langs = args.source_lang, args.lang
        test_set = inputs.read_test_set(articles, references, outputs, *langs, args.ref_lists)
        comparison_page.write_report(page, compare(test_set), test_set, logs)
    else:
        comparison_page.write_training_report(page, logs)
    logger.info(f"wrote {page}")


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


def _page_path(output: Path | None) -> Path:
    path = output or Path()
    return path / "report.html" if path.is_dir() else path
