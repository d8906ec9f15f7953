"""The files and tags of LCSTS and NCLS, which are joined to each other and to CNN/DailyMail."""

from collections.abc import Iterator
from pathlib import Path

from _downloads import Download
from _tagged import Doc, read_docs

_LCSTS_ROLES = {"summary": "summary$", "short_text": "short_text$", "human_label": "human_label$"}
# The first pattern that fits decides.
_NCLS_ROLES = {
    "back-translation": ".*back",
    "human-corrected summary": ".*corrected",
    "article": "article",
    "English summary": "en-ref|en-summary",
    "Chinese summary": "zh-ref|zh-summary",
}


def read_lcsts(path: Path) -> Iterator[Doc]:
    return read_docs(path, _LCSTS_ROLES)


def read_ncls(path: Path) -> Iterator[Doc]:
    return read_docs(path, _NCLS_ROLES)


def ncls_held_out(folder: Path, corpus: str) -> Iterator[Doc]:
    """The valid and test documents of EN2ZHSUM or ZH2ENSUM."""
    download = Download(folder)
    for split in ("valid", "test"):
        yield from read_ncls(download.require(f"{corpus}_{split}.txt"))
