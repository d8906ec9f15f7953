"""CC-CEDICT's own format: `傳統 传统 [chuan2 tong3] /tradition/traditional/`, a word a line."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fairseq_mixlingual.files.lines import read_lines
from fairseq_mixlingual.files.streams import error_at

HEAD_LINES = 100
LONGEST_TRANSLATION = 4  # words; a longer gloss explains its word

_ENTRY = re.compile(r"(\S+) (\S+) \[+[^\]]*\]+ /(.*)/\s*")
_REMARK = re.compile(r"\([^()]*\)|\[[^\]]*\]|\b(?:lit|fig|esp|coll)\.|\b(?:sb|sth)\b(?:'s)?")
_EXPLANATION = re.compile(
    r"[^\0-\u024f]|\.\.\.|\b(?:CL:|abbr|variant of|surname|classifier|particle|pr\.|etc|e\.g|i\.e)"
)


def is_cedict(path: Path, encoding: str | None) -> bool:
    entries = filter(_is_entry, islice(read_lines(path, encoding), HEAD_LINES))
    return bool(_ENTRY.fullmatch(next(entries, "")))


def read_cedict(path: Path, encoding: str | None, traditional: bool) -> Iterator[tuple[str, str]]:
    """Each Chinese word with each of its English translations, the usual one first."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not _is_entry(line):
            continue
        if not (entry := _ENTRY.fullmatch(line)):
            problem = "not a CC-CEDICT entry; write it as `TRADITIONAL SIMPLIFIED [pinyin] /gloss/`"
            raise error_at(path, number, problem)
        word = entry[1] if traditional else entry[2]
        for gloss in re.split("[/;]", _REMARK.sub("", entry[3])):
            # What follows a comma says who or where: "Mozart, Austrian composer".
            translation = " ".join(gloss.partition(", ")[0].split()).removeprefix("to ")
            is_short = 0 < len(translation.split()) <= LONGEST_TRANSLATION
            if is_short and not _EXPLANATION.search(translation):
                yield word, translation.removeprefix("be ")


def _is_entry(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("#")
