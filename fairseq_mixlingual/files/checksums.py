"""CRC-32s, which are fast enough to check a model's weights each time that it is opened."""

import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path

BLOCK = 1 << 20
THREADS = 4
END_RECORD, END_RECORD_BYTES = b"PK\x05\x06", 22  # the last part of a zip file without a comment


def crc32(path: Path) -> int:
    crc = 0
    with open(path, "rb") as file:
        while block := file.read(BLOCK):
            crc = zlib.crc32(block, crc)
    return crc


def is_archive(path: Path) -> bool:
    """Whether it ends as a file from `torch.save` does, damaged or not.

    For a damaged one, what `zipfile.is_zipfile` does depends on Python's release.
    """
    with open(path, "rb") as file:
        file.seek(max(path.stat().st_size - END_RECORD_BYTES, 0))
        return file.read().startswith(END_RECORD)


def is_whole_archive(path: Path) -> bool:
    """Whether each part of a file from `torch.save` has its CRC, which torch never looks at.

    A file that has not changed is read once, however often a command opens it.
    """
    found = path.stat()
    return _is_whole(path.absolute(), found.st_size, found.st_ino, found.st_ctime_ns)


@lru_cache(64)
def _is_whole(path: Path, size: int, *_version: int) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            parts = sorted(archive.infolist(), key=lambda part: part.file_size)
        if sum(part.file_size for part in parts) > size or not all(map(_can_be_mapped, parts)):
            return False
        if any(part.CRC for part in parts):  # torch can be told to write none
            with ThreadPoolExecutor(THREADS) as pool:
                list(pool.map(partial(_read, path), (parts[n::THREADS] for n in range(THREADS))))
    except OSError as error:
        if error.filename:  # it cannot be opened, as opposed to a seek that damage has led astray
            raise
        return False
    except (EOFError, OverflowError, RuntimeError, ValueError, zipfile.BadZipFile):
        return False
    return True


def _can_be_mapped(part: zipfile.ZipInfo) -> bool:
    return part.compress_type == zipfile.ZIP_STORED and part.compress_size == part.file_size


def _read(path: Path, parts: list[zipfile.ZipInfo]) -> None:
    with zipfile.ZipFile(path) as archive:
        for part in parts:
            with archive.open(part) as file:  # it compares the CRC at the end
                while file.read(BLOCK):
                    pass
