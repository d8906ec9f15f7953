"""Public models in their prepared form, kept between commands. Nothing depends on it.

An entry's name is a hash of all that it was made from, so a stale one is never opened, and in time
makes room for others.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.importing import hub

FOLDER_VARIABLE, LIMIT_VARIABLE = "MIXLINGUAL_CACHE", "MIXLINGUAL_CACHE_GB"
DEFAULT_GIGABYTES = 10
SUFFIX = ".prepared"
LIBRARIES = ("torch", "transformers", "tokenizers")
PACKAGE = Path(__file__).parents[1]


def limit() -> float:
    """In bytes."""
    given = os.environ.get(LIMIT_VARIABLE) or DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(given) >= 0:
            return float(given) * 1e9
    raise InputError(f"{LIMIT_VARIABLE} is {given!r}; set it to a number of gigabytes, or to 0")


def folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get(FOLDER_VARIABLE) or Path(caches, "fairseq-mixlingual"))


def entry_of(model: str | Path, variant: str) -> Path | None:
    """Where this model would be kept, if it can be. A hub model's files must be here already."""
    if not limit() or not (files := _files_of(model)):
        return None
    sources = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.yaml"), *_libraries()]
    made_from = [str(model), variant, *map(_version_of, [*files, *sorted(sources)])]
    return folder() / (hashlib.sha256(json.dumps(made_from).encode()).hexdigest()[:32] + SUFFIX)


@contextmanager
def writing(entry: Path, size: int) -> Iterator[IO[bytes]]:
    """An OSError says that it cannot be kept now, as when another command is writing."""
    if size > limit():
        raise OSError("it is larger than the cache")
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # a model may be private
    with FileLock(entry.with_name(".lock"), timeout=0, mode=0o600):
        for left_by_a_kill in entry.parent.glob(f".*{SUFFIX}.*.partial"):
            left_by_a_kill.unlink()
        _make_room(entry.parent, limit() - size)
        if shutil.disk_usage(entry.parent).free < 2 * size:
            raise OSError("it would fill the disk")
        with atomic_write(entry, "wb") as file:
            os.fchmod(file.fileno(), 0o600)
            yield file
        _make_room(entry.parent, limit())


def mark_as_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def _make_room(cache: Path, most: float) -> None:
    """Those that were used longest ago go. A command that has one open keeps its copy."""
    entries = sorted(cache.glob(f"*{SUFFIX}"), key=lambda each: -each.stat().st_mtime_ns)
    for entry in entries:
        if (most := most - entry.stat().st_size) < 0:
            entry.unlink()


def _files_of(model: str | Path) -> list[Path]:
    """None for an adapter, whose base may change by itself."""
    path = Path(model).expanduser()
    if path.is_file():
        return [path]
    config = None
    if path.is_dir() or (hub.is_hub_name(model) and hub.is_downloaded(model)):
        config = hub.find_file(model, "config.json")
    return sorted(each for each in config.parent.iterdir() if each.is_file()) if config else []


def _libraries() -> Iterator[Path]:
    """Their first files, which an upgrade replaces. Asking for their versions takes far longer."""
    return (Path(spec.origin) for spec in map(find_spec, LIBRARIES) if spec and spec.origin)


def _version_of(path: Path) -> list[Any]:
    """No program can set the time of a file's last change, so a copy cannot pass for the old."""
    found = path.stat()
    return [str(path.absolute()), found.st_size, found.st_mtime_ns, found.st_ctime_ns]
