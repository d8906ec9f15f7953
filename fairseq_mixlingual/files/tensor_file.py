"""A file of arrays after one another, and then a JSON record that says what they are.

It is written and read an array at a time, so neither side needs the memory for all of them.
"""

import json
import mmap
import os
import struct
from typing import IO, Any, NamedTuple

from xxhash import xxh3_64

ALIGNMENT = 64
BLOCK = 1 << 18
TRAILER = struct.Struct("<QQ")  # the record's length, and its checksum


class Place(NamedTuple):
    start: int
    size: int
    checksum: int


def append(file: IO[bytes], data: memoryview) -> Place:
    file.write(bytes(-file.tell() % ALIGNMENT))
    place = Place(file.tell(), data.nbytes, xxh3_64(data).intdigest())
    file.write(data)
    return place


def finish(file: IO[bytes], record: Any) -> None:
    data = json.dumps(record).encode()
    file.write(data + TRAILER.pack(len(data), xxh3_64(data).intdigest()))


class Reader:
    """Any damage is a ValueError."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, size = file, os.fstat(file.fileno()).st_size
        if size < TRAILER.size:
            raise ValueError("it is cut short")
        length, checksum = TRAILER.unpack(
            os.pread(file.fileno(), TRAILER.size, size - TRAILER.size)
        )
        if length > size - TRAILER.size:
            raise ValueError("it is cut short")
        data = bytearray(length)
        self.read_into(memoryview(data), Place(size - TRAILER.size - length, length, checksum))
        self.record = json.loads(data)
        self._mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))

    def read_into(self, memory: memoryview, place: Place) -> None:
        """A block at a time, so that the checksum finds it in the processor's cache."""
        checksum = xxh3_64()
        for done in range(0, place.size, BLOCK):
            # A smaller `memory` is only passed through.
            block = memory[done % len(memory) :][: min(BLOCK, place.size - done)]
            if os.preadv(self._file.fileno(), [block], place.start + done) != len(block):
                raise ValueError("it is cut short")
            checksum.update(block)
        if checksum.intdigest() != place.checksum:
            raise ValueError("a checksum differs")

    def mapped(self, place: Place) -> memoryview:
        """It takes memory only for the parts that are used."""
        self.read_into(memoryview(bytearray(BLOCK)), place)
        return self._mapped[place.start : place.start + place.size]
