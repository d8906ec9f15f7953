"""References and system outputs from files, paired line by line."""

import re
from collections.abc import Sequence
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.evaluation.scoring.checks import check_script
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
    """For each line, its references. A file may leave a line blank if another one fills it."""
    files = [list(read_lines(path, encoding)) for path in paths]
    count = max(map(_filled, files))
    files = [lines[:count] for lines in files]
    for path, lines in zip(paths, files, strict=True):
        if not lines:
            raise InputError(f"{display_name(path)} is empty; it needs one reference a line")
        if _is_log(lines):
            raise InputError(
                f"{display_name(path)} is a fairseq log, which can only be the hypotheses; "
                "give the raw references, one a line"
            )
        check_paired(path, len(lines), paths[0], len(files[0]))
        if lang is not None:
            check_script(path, lines, lang)
    references = [[text for text in line if text.strip()] for line in zip(*files, strict=True)]
    if [] in references:
        problem = "the reference is empty; fill it in, or remove this line from every file"
        raise error_at(paths[0], references.index([]) + 1, problem)
    return references


def read_hypotheses(
    path: str | Path, reference_path: str | Path, count: int, encoding: str | None = None
) -> list[str]:
    """The `count` outputs in a text file or a fairseq-generate log, in the references' order."""
    lines = list(read_lines(path, encoding))
    if not _is_log(lines):
        lines = lines[: max(count, _filled(lines))]
        check_paired(path, len(lines), reference_path, count)
        return lines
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
    return [outputs[index] for index in range(count)]


def check_paired(path: str | Path, count: int, other: str | Path, other_count: int) -> None:
    if count != other_count:
        raise InputError(
            f"{display_name(path)} has {count:,} lines but {display_name(other)} has "
            f"{other_count:,}; they must pair line by line"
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
