"""Files and folders that appear whole or not at all.

Each is written under a hidden name beside its own, which its writer keeps locked. One that is not
locked was left by a kill, and the next writer of that file removes it.
"""

import fcntl
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

_OPEN_STREAM = re.compile(r"/dev/std(out|err)|(/dev|/proc/self)/fd/\d+")


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or /dev/stdout, rather than a file that can be replaced."""
    return bool(_OPEN_STREAM.fullmatch(str(path))) or (path.exists() and not path.is_file())


@contextmanager
def atomic_write(path: str | Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only if the block ends without an error.

    Text is UTF-8 with Unix line ends. Pipes, devices and /dev/stdout cannot be replaced, so they
    are written directly.
    """
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": "\n"}
    path = Path(path)
    if is_stream(path):
        with open(path, mode.replace("w", "a"), **text) as file:
            yield file
        return

    target = Path(os.path.realpath(path))  # keeps a symbolic link a link
    partial = _new_partial(target)
    try:
        with open(partial, mode, **text) as file:
            _lock(file.fileno())
            keep_permissions(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """An empty folder, whose files replace all of `path`'s if the block ends without an error."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    aside = target.with_name(f"{hidden_name(target)}.old")
    if aside.is_dir() and not target.exists():  # after a kill between the two renames below
        aside.rename(target)
    shutil.rmtree(aside, ignore_errors=True)
    partial, descriptor = _new_partial(target), None
    try:
        partial.mkdir()
        _lock(descriptor := os.open(partial, os.O_RDONLY))
        keep_permissions(target, partial)
        partial.chmod(partial.stat().st_mode | stat.S_IRWXU)
        yield partial
        for each in partial.iterdir():
            with open(each, "rb") as file:
                os.fsync(file.fileno())
        keep_permissions(target, partial)
        if target.exists():
            target.rename(aside)
        partial.rename(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        if aside.is_dir() and not target.exists():
            aside.rename(target)
        for folder in (partial, aside):
            shutil.rmtree(folder, ignore_errors=True)
        if descriptor is not None:
            os.close(descriptor)


def keep_permissions(old: Path, new: Path) -> None:
    """Give `new` the mode and owners of `old`, if that exists; in a folder, each file too."""
    try:
        before = old.stat()
    except FileNotFoundError:
        return
    for each in new.iterdir() if new.is_dir() else ():
        keep_permissions(old / each.name, each)
    for owners in ((-1, before.st_gid), (before.st_uid, -1)):
        with suppress(OSError):  # only root may give a file away
            os.chown(new, *owners)
    with suppress(OSError):  # a Windows share has no modes
        new.chmod(stat.S_IMODE(before.st_mode))


def hidden_name(target: Path) -> str:
    return "." + os.fsdecode(os.fsencode(target.name)[:200])  # a name has at most 255 bytes


def _new_partial(target: Path) -> Path:
    """Random, since processes on two nodes can have the same id."""
    earlier = re.compile(re.escape(hidden_name(target)) + r"\.[0-9a-f]+\.partial")
    with suppress(OSError):
        for name in filter(earlier.fullmatch, os.listdir(target.parent)):
            _remove_if_abandoned(target.with_name(name))
    return target.with_name(f"{hidden_name(target)}.{os.urandom(4).hex()}.partial")


def _remove_if_abandoned(partial: Path) -> None:
    descriptor = os.open(partial, os.O_RDONLY | os.O_NONBLOCK)
    try:
        if _lock(descriptor, fcntl.LOCK_SH):
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink()
    finally:
        os.close(descriptor)


def _lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    """False if another holds it. The system frees a lock when its holder ends, even by a kill."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except OSError as error:  # Lustre, for one, can be mounted without locks
        return not isinstance(error, BlockingIOError)
    return True
