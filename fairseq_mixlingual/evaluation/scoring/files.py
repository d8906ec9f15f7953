"""References and system outputs from files, paired line by line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.checks import check_language, check_script
from fairseq_mixlingual.evaluation.scoring.texts import Texts
from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import display_name, error_at

# fairseq prints each hypothesis as H-, and again as D- after detokenising.
_OUTPUT = re.compile(
    r"(?s)(?P<kind>[DH])-(?P<id>\d+)\t-?(?:\d[\d.e+-]*|inf|nan)(?:\t|$)(?P<text>.*)"
)
_LOG_MESSAGE = re.compile(r"(?:[\d :-]+\| INFO \| |INFO:)fairseq")


def read_references(
    paths: Sequence[str | Path], encoding: str | None = None, lang: str | None = None
) -> list[list[str]]:
    """For each line of these plain files, its references."""
    files = [Texts(display_name(path), list(read_lines(path, encoding))) for path in paths]
    return pair_references(align_references(files), lang)


def read_hypotheses(
    path: str | Path, reference_path: str | Path, count: int, encoding: str | None = None
) -> list[str]:
    """The `count` outputs in a text file or a fairseq-generate log, in the references' order."""
    texts = Texts(display_name(path), list(read_lines(path, encoding)))
    return align_hypotheses(texts, reference_path, count).items


def as_references(file: Texts, lists: str | None) -> list[Texts]:
    """One column, or one for each alternative. `lists` says what a list's items are."""
    several = next((place for place, items in enumerate(file.lists) if len(items) > 1), None)
    if several is None or lists == "sentences":
        return [file]
    if lists is None:
        raise InputError(
            f"{file.at(several)} is a list; pass --ref-lists alternatives if each item is a whole "
            "reference, or --ref-lists sentences if the items make one together"
        )
    columns = zip_longest(*(items or [""] for items in file.lists), fillvalue="")
    return [replace(file, items=list(column), lists=()) for column in columns]


def align_references(files: Sequence[Texts]) -> list[Texts]:
    """The files without spare blank lines at their end, checked to be equally long."""
    count = max(_filled(file.items) for file in files)
    files = [replace(file, items=file.items[:count]) for file in files]
    for file in files:
        if not file.items:
            raise InputError(f"{file.name} is empty; it needs one reference a {file.unit}")
        if _is_log(file.items):
            raise InputError(
                f"{file.name} is a fairseq log, which can only be the hypotheses; "
                "give the raw references, one a line"
            )
        check_paired(file.name, len(file.items), files[0].name, len(files[0].items), file.unit)
    return files


def pair_references(files: Sequence[Texts], lang: str | None) -> list[list[str]]:
    """For each line, its references. A file may leave a line blank if another one fills it."""
    if lang is not None:
        for file in files:
            check_script(file.name, file.items, lang, unit=file.unit)
            check_language(file, lang)
    lines = zip(*(file.items for file in files), strict=True)
    references = [[text for text in line if text.strip()] for line in lines]
    if [] in references:
        raise InputError(
            f"{files[0].at(references.index([]))}: the reference is empty; "
            f"fill it in, or remove this {files[0].unit} from every input"
        )
    return references


def align_hypotheses(file: Texts, reference_path: str | Path, count: int) -> Texts:
    """Exactly `count` outputs: a log's are put in order, and spare blank lines are dropped."""
    path, lines = file.name, file.items
    if not _is_log(lines):
        lines = lines[: max(count, _filled(lines))]
        check_paired(path, len(lines), reference_path, count, file.unit)
        return replace(file, items=lines)
    outputs = _best_outputs(path, lines)
    if missing := [index for index in range(count) if index not in outputs]:
        ids = ", ".join(map(str, missing[:5])) + (", ..." if len(missing) > 5 else "")
        raise InputError(
            f"{display_name(path)} has no output for {len(missing):,} of the {count:,} lines of "
            f"{display_name(reference_path)} (ids {ids}); generate this split to its end, without "
            "--quiet or --skip-invalid-size-inputs-valid-test, and join all shards"
        )
    if len(outputs) > count:
        raise InputError(
            f"{display_name(path)} has {len(outputs):,} outputs but {display_name(reference_path)} "
            f"has {count:,} lines; give the references of the split that was generated"
        )
    return replace(file, items=[outputs[index] for index in range(count)])


def check_paired(
    path: str | Path, count: int, other: str | Path, other_count: int, unit: str = "line"
) -> None:
    if count != other_count:
        raise InputError(
            f"{display_name(path)} has {count:,} {unit}s but {display_name(other)} has "
            f"{other_count:,}; they must pair {unit} by {unit}"
        )


def _filled(lines: Sequence[str]) -> int:
    """The number of lines before the blank ones that an editor may leave at the end."""
    return max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)


def _is_log(lines: Sequence[str]) -> bool:
    return any(_OUTPUT.match(line) or _LOG_MESSAGE.match(line) for line in lines)


def _best_outputs(path: str | Path, lines: Sequence[str]) -> dict[int, str]:
    """The first output of each id. With --nbest, the others follow it directly."""
    found = [(n, match) for n, line in enumerate(lines, 1) if (match := _OUTPUT.match(line))]
    detokenised = [(n, match) for n, match in found if match["kind"] == "D"]
    outputs: dict[int, str] = {}
    previous = None
    for number, match in detokenised or found:
        index = int(match["id"])
        if index in outputs and index != previous:
            raise error_at(path, number, f"id {index} comes again; give the log of one run only")
        outputs.setdefault(index, match["text"])
        previous = index
    return outputs
