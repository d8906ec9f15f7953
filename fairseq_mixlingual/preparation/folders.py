"""The folders of a data-bin: which are ours, which are up to date, and how they are replaced."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_mixlingual.databin.corpus import RECORD, SIDES, Corpus
from fairseq_mixlingual.databin.data_bin import INCOMING, WORK, incoming_corpora
from fairseq_mixlingual.databin.integrity import checksum
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files import locks
from fairseq_mixlingual.files.atomic import keep_permissions
from fairseq_mixlingual.preparation.plan import Plan
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

MARK = ".prepared"  # names its own folder, so that a user's copy of one is not ours
OUR_FILE = re.compile(
    rf"\..*|{re.escape(RECORD)}|(train|valid|test)\.source-target\.(source|target)\.(bin|idx)"
)


@contextmanager
def locked(data_bin: Path) -> Iterator[None]:
    with locks.locked(data_bin / WORK / "lock"):
        _move_in(data_bin)  # what a killed one had published
        yield


def corpora_in(data_bin: Path) -> list[Corpus]:
    found = (path for kind in SIDES for path in sorted(data_bin.glob(f"{kind}/*/[!.]*")))
    return [Corpus(path) for path in found if path.is_dir()]


def is_ours(corpus: Corpus) -> bool:
    mark = corpus.folder / MARK
    if corpus.folder.is_symlink() or not mark.is_file():
        return False
    return mark.read_bytes() == bytes(Path(str(corpus)))


def check_replaceable(corpus: Corpus) -> None:
    """Nothing that a user put there may be lost with the folder."""
    for path in sorted(corpus.folder.glob("*")):
        if not is_ours(corpus):
            raise InputError(
                f"{corpus.folder} was not written by `prepare`; move it away, "
                "or give the manifest's corpus another `name`"
            )
        if not OUR_FILE.fullmatch(path.name):
            raise InputError(f"{path} was not written by `prepare`; move it out of that folder")


def is_current(corpus: Corpus, plan: Plan, vocabulary: Vocabulary) -> bool:
    """Whether a folder holds, undamaged, what the plan would write."""
    try:
        record = corpus.record or {}
        return (
            record["plan"] == plan.fingerprint
            and record["vocabulary"] in vocabulary.lineage
            and len(record["checksums"]) == 2 * len(plan.rows) * len(corpus.langs)
            and all(checksum(corpus.folder / n) == c for n, c in record["checksums"].items())
        )
    except (FileNotFoundError, InputError, KeyError, TypeError):
        return False


def begin(corpus: Corpus) -> None:
    """Make an empty folder, marked as ours."""
    shutil.rmtree(corpus.folder, ignore_errors=True)
    corpus.folder.mkdir(parents=True)
    (corpus.folder / MARK).write_bytes(bytes(Path(str(corpus))))


def copy(corpus: Corpus, draft: Corpus) -> None:
    """Shards are never changed in place, so the two can share them."""
    shutil.rmtree(draft.folder, ignore_errors=True)
    shutil.copytree(corpus.folder, draft.folder, copy_function=_link)


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy(source, destination)


def publish(data_bin: Path, staging: Path, staged: list[Corpus], obsolete: list[Corpus]) -> None:
    """Swap finished corpora in. Readers see none of the change before one rename, and all after."""
    for draft in corpora_in(staging):
        if draft in staged:
            keep_permissions(data_bin / str(draft), draft.folder)
        else:
            shutil.rmtree(draft.folder)
    for corpus in obsolete:
        (staging / str(corpus)).mkdir(parents=True)
    if staging.exists():
        staging.rename(data_bin / INCOMING)
        _move_in(data_bin)


def _move_in(data_bin: Path) -> None:
    """No step of this changes what readers see."""
    trash = data_bin / WORK / "trash"
    shutil.rmtree(trash, ignore_errors=True)
    for number, corpus in enumerate(incoming_corpora(data_bin)):
        folder = data_bin / str(corpus)
        if folder.exists():
            check_replaceable(Corpus(folder))
            trash.mkdir(exist_ok=True)
            folder.rename(trash / str(number))
        if any(corpus.folder.iterdir()):
            folder.parent.mkdir(parents=True, exist_ok=True)
            corpus.folder.rename(folder)
    for folder in (data_bin / INCOMING, trash):
        shutil.rmtree(folder, ignore_errors=True)
