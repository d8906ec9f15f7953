"""`report`, for Python users and for the command."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fairseq_mixlingual.errors import InputError, naming_arguments
from fairseq_mixlingual.evaluation.report import inputs
from fairseq_mixlingual.evaluation.report.comparison import Checking, TestSet, compare
from fairseq_mixlingual.evaluation.report.comparison_page import write_report, write_training_report
from fairseq_mixlingual.evaluation.report.experiments.files import report_files
from fairseq_mixlingual.evaluation.report.experiments.folder import (
    holds_experiments,
    read_experiments,
)
from fairseq_mixlingual.evaluation.scoring.checks import check_language_code
from fairseq_mixlingual.evaluation.scoring.files import pair_references
from fairseq_mixlingual.evaluation.scoring.texts import as_reference_columns, as_texts
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.overwriting import check_outputs

logger = logging.getLogger(__name__)


@naming_arguments()
def report(
    run: str | Path | None = None,
    output: str | Path | None = None,
    *,
    references: Iterable[str | Sequence[str]] | None = None,
    outputs: Mapping[str, Iterable[str]] | None = None,
    lang: str | None = None,
    articles: Iterable[str] | None = None,
    source_lang: str | None = None,
    logs: Sequence[str | Path] = (),
    xlsum: bool = False,
    check: bool = False,
    checker: str | Path | None = None,
    encoder: str | Path | None = None,
) -> Path:
    """Write a page that compares systems, and return its path.

    Args:
        run: The folder of a run, which brings all the texts and logs.
        output: An .html file, or a .md or .tex file for the table alone. By default, report.html.
        references: For each test article, its reference or a list of its references.
        outputs: Each system's summaries by its name. The others are compared with the first.
        lang: The summaries' language.
        articles: The test articles, to show beside the best and the worst summaries.
        source_lang: Their language.
        logs: Files of `fairseq-train --log-format json`, to plot.
        xlsum: Give XL-Sum's ROUGE in the table. A run keeps the one that it was scored with.
        check: Add the share of each system's sentences that the articles support.
        checker: An entailment model for that.
        encoder: A sentence encoder, which finds evidence across languages.
    """
    checking = Checking(checker, encoder) if check else None
    if run is not None:
        if references is not None or outputs or logs or xlsum:
            raise InputError("a run brings its own texts, logs and metric; leave out it or them")
        return _report_folder(Path(run), Path(output) if output else None, checking)
    page, log_paths = page_path(output), list(map(Path, logs))
    check_outputs(log_paths, [page])
    for log in log_paths:
        inputs.check_logged([log])
    if references is not None and outputs and lang:
        check_language_code(lang)
        pair_references(columns := as_reference_columns(references), lang)
        texts = TestSet(
            None if articles is None else as_texts("articles", articles).items,
            columns[0].items if columns else [],
            source_lang,
            lang,
            {name: as_texts(name, each).items for name, each in outputs.items()},
            [each.items for each in columns[1:]],
        )
        write_report(page, compare(texts, xlsum, checking), texts, log_paths)
    elif log_paths and references is None and not outputs:
        write_training_report(page, log_paths)
    else:
        raise InputError("name a `run`, or give `references`, `outputs` and `lang`")
    logger.info(f"wrote {page}")
    return page


def page_path(output: str | Path | None) -> Path:
    path = Path(output or "")
    return path / "report.html" if path.is_dir() else path


def _report_folder(folder: Path, output: Path | None, checking: Checking | None) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name a run, or give references and outputs")
    if output and output.is_file() and output.suffix.lower() not in (".html", ".md", ".tex"):
        raise InputError(f"{output} is a file, and no page; give --output another name")
    if holds_experiments(folder):
        return _report_experiments(folder, output or folder / "report")
    page, logs = page_path(output or folder), inputs.logs_in(folder)
    read = [folder / "test.jsonl", folder / "scores.json", *folder.glob("outputs/*.txt")]
    check_outputs([folder, *logs, *read], [page])
    if scored := inputs.read_run(folder, checking):
        write_report(page, *scored, logs)
    elif logs:
        inputs.check_logged(logs)
        write_training_report(page, logs)
    else:
        raise InputError(
            f"{folder} has no outputs and no train.log; name a run of `mixlingual train`, "
            "fairseq-train or shell/experiments.sh, or give references and outputs"
        )
    logger.info(f"wrote {page}")
    return page


def _report_experiments(folder: Path, output: Path) -> Path:
    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file; give --output a folder")
    files = report_files(read_experiments(folder))
    output.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        with atomic_write(output / name) as file:
            file.write(text)
    logger.info(f"wrote {', '.join(files)} in {output}")
    return output / "index.html"
