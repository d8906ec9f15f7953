"""The folder of an export: another library's files, and a record of ours."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from fairseq_mixlingual.checkpoints.privacy import without_folders
from fairseq_mixlingual.checkpoints.task_state import TaskState
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_folder
from fairseq_mixlingual.files.checksums import crc32
from fairseq_mixlingual.files.stored import read_json, reporting_damage
from fairseq_mixlingual.files.versions import Format

FORMAT = Format("export")
RECORD = "mixlingual.json"
MODEL_FILES = ("model.bin", "config.json", "shared_vocabulary.json")  # CTranslate2's
MAX_LEN = 1024  # an exported model has a table of positions, and so a longest output

TRANSFORMERS_FORMAT = Format("transformers export")
TRANSFORMERS_RECORD = "mixlingual_routes.json"
EDITABLE = ("README.md", "config.json")  # how the names of the card and of all settings end


class TransformersRecord(TypedDict):
    files: list[str]
    routes: list[tuple[str, str, str]]
    origin: dict[str, str]
    conventions: dict[str, Any] | None


def read_folder(folder: Path) -> tuple[TaskState, dict[str, bytes]]:
    """The task, and the checked contents of CTranslate2's files."""
    if not (folder / RECORD).is_file():
        raise InputError(
            f"{folder} is not a folder from `mixlingual export`; name one, "
            "or a checkpoint such as checkpoint_best.pt"
        )
    with reporting_damage(_damaged(folder)):
        record = FORMAT.read(read_json(folder / RECORD), folder)
        _check_own_crc(record, ["task_state"])
        paths = (folder / name for name in MODEL_FILES)
        files = {path.name: path.read_bytes() for path in paths if path.is_file()}
        if record["crc32"] != {name: zlib.crc32(files[name]) for name in MODEL_FILES}:
            raise InputError(_damaged(folder))
        return TaskState.from_dict(record["task_state"], folder), files


def read_transformers_record(model: str | Path) -> dict[str, Any] | None:
    """What `export --format transformers` noted, if this is such a folder."""
    if not (path := Path(model, TRANSFORMERS_RECORD).expanduser()).is_file():
        return None
    with reporting_damage(f"{path} is damaged; export the checkpoint again, to a new folder"):
        record = {"crc32": {}, **TRANSFORMERS_FORMAT.read(read_json(path), path)}
        msgspec.convert([record, record["crc32"]], tuple[TransformersRecord, dict[str, int]])
        _check_own_crc(record, TransformersRecord.__annotations__)
        return record


def check_transformers_files(folder: Path) -> None:
    """safetensors has no checksum of its own, so the record of an export has them."""
    record = read_transformers_record(folder)
    for name, crc in record["crc32"].items() if record else ():
        if not (folder / name).is_file() or crc32(folder / name) != crc:
            raise InputError(
                f"{folder / name} is damaged or missing; export the checkpoint again, or, if you "
                f"changed it yourself, delete {TRANSFORMERS_RECORD}"
            )


def check_replaceable(folder: Path) -> None:
    """Nothing but an earlier export may be lost."""
    names = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    ours = {RECORD, *MODEL_FILES} if RECORD in names else set()
    if record := read_transformers_record(folder):
        ours = {TRANSFORMERS_RECORD, *record["files"]}
    if names - ours or (folder.exists() and not folder.is_dir()):
        raise InputError(f"{folder} holds something other than an export; name a new folder")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """An empty folder that becomes `folder` if the block ends without an error."""
    check_replaceable(folder)
    with atomic_folder(folder) as partial:
        yield partial


def write_record(folder: Path, task: TaskState) -> None:
    _write(folder / RECORD, FORMAT, MODEL_FILES, {"task_state": task.to_dict()})


def write_transformers_record(folder: Path, task: TaskState) -> None:
    conventions, names = task.vocabulary.conventions, sorted(each.name for each in folder.iterdir())
    contents = {
        "files": names,
        "routes": task.routes,
        "origin": without_folders(task.origin),
        "conventions": conventions and conventions.to_record(),
    }
    checked = [name for name in names if not name.endswith(EDITABLE)]
    _write(folder / TRANSFORMERS_RECORD, TRANSFORMERS_FORMAT, checked, contents)


def _write(path: Path, format: Format, checked: Iterable[str], contents: dict[str, Any]) -> None:
    record = {
        "format": format.version,
        "crc32": {name: crc32(path.parent / name) for name in checked},
        "own_crc32": _own_crc(contents, contents),
        **contents,
    }
    path.write_text(json.dumps(record, indent=1), "utf-8")


def _own_crc(record: dict[str, Any], keys: Iterable[str]) -> int:
    return zlib.crc32(json.dumps({key: record[key] for key in keys}, sort_keys=True).encode())


def _check_own_crc(record: dict[str, Any], keys: Iterable[str]) -> None:
    """It covers these keys, and in a later release's record perhaps all the others too."""
    stored = record.keys() - {"format", "crc32", "own_crc32"}
    if "own_crc32" in record and record["own_crc32"] not in (
        _own_crc(record, keys),
        _own_crc(record, stored),
    ):
        raise ValueError("the record has changed")


def _damaged(folder: Path) -> str:
    return f"{folder} is damaged or incomplete; export the checkpoint again"
