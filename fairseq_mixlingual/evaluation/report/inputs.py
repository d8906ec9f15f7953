"""The texts and logs of a comparison, from a run's folder or from loose files, checked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.report.comparison import Checking, Comparison, TestSet, compare
from fairseq_mixlingual.evaluation.report.logs import read_log
from fairseq_mixlingual.evaluation.report.verdict import Verdict, judge
from fairseq_mixlingual.evaluation.scoring import checks, files
from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.evaluation.scoring.texts import read_texts
from fairseq_mixlingual.files.records import RecordFile
from fairseq_mixlingual.files.stored import read_json

MAIN_SYSTEM = "model"  # of a run


def read_test_set(
    article_file: RecordFile | None,
    reference_file: RecordFile,
    output_files: Mapping[str, RecordFile],
    source_lang: str | None,
    target_lang: str,
    ref_lists: str | None = None,
) -> TestSet:
    """With the checks and warnings of `mixlingual score`."""
    for lang in filter(None, (source_lang, target_lang)):
        checks.check_language_code(lang)
    rouge = Rouge(target_lang)
    checks.check_different_columns([reference_file], output_files.values())
    first, *rest = read_texts(
        [reference_file, *output_files.values(), *filter(None, [article_file])]
    )
    references, *further = files.align_references(files.as_references(first, ref_lists))
    files.pair_references([references, *further], target_lang)
    checks.warn_of_wordless(references, rouge)
    paired = [files.align_hypotheses(each, first.name, len(references.items)) for each in rest]
    articles = paired.pop().items if article_file else None
    for texts in (references, *paired):
        checks.warn_of_markup(texts, rouge)
    return TestSet(
        articles=articles,
        references=references.items,
        source_lang=source_lang,
        target_lang=target_lang,
        outputs={name: texts.items for name, texts in zip(output_files, paired, strict=True)},
        further_references=[each.items for each in further],
    )


def read_run(folder: Path, checking: Checking | None = None) -> tuple[Comparison, TestSet] | None:
    """What `mixlingual train` wrote, or None if it has not come to its scores."""
    test, scores = folder / "test.jsonl", folder / "scores.json"
    paths = list(folder.glob("outputs/[!.]*.txt"))
    if not paths or not scores.is_file():
        return None
    try:
        record = read_json(scores)
        source_lang, target_lang = record["source_lang"], record["target_lang"]
        order = [MAIN_SYSTEM, *record.get("systems", ())]
        stored = record.get("verdict")
        verdict = stored and Verdict(stored["usable"], stored["reason"])
    except (AttributeError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{scores} does not give source_lang and target_lang; run `mixlingual train` again, "
            "or name the files with --ref, --hyp and --lang"
        ) from None
    paths.sort(key=lambda path: ([*order, path.stem].index(path.stem), path.stem))
    texts = read_test_set(
        RecordFile(test, fields=["source"]),
        RecordFile(test, fields=["target"]),
        {path.stem: RecordFile(path, "text") for path in paths},
        source_lang,
        target_lang,
    )
    texts = replace(texts, machine_made=bool(record.get("machine_made_test")))
    xlsum = "xlsum_rouge1" in record.get("systems", {}).get(MAIN_SYSTEM, ())
    found = compare(texts, xlsum, checking).with_teacher_of(record)
    if not verdict and found.main == MAIN_SYSTEM:
        verdict = judge(
            found.systems, found.diagnostics[MAIN_SYSTEM], found.references, target_lang
        )
    return replace(found, verdict=verdict), texts


def logs_in(folder: Path) -> list[Path]:
    """A save folder's log, or else those of the stages of a pipeline."""
    own = [*folder.glob("pretraining.log"), *folder.glob("train.log")]
    return own or sorted(folder.glob("[!.]*/train.log"))


def check_logged(paths: Sequence[Path]) -> None:
    """At least one of the logs must have something to show."""
    if not any(any(read_log(path).loss) for path in paths):
        raise InputError(
            f"{paths[0]} holds no loss; give the output of fairseq-train with --log-format json, "
            "once it has logged an update"
        )
