"""One of several parts of an input, for as many machines. Each part is a run of its texts."""

import re
from typing import NamedTuple

from fairseq_mixlingual.errors import InputError


class Shard(NamedTuple):
    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text.strip())
        if not (found and 1 <= int(found[1]) <= int(found[2])):
            raise InputError(f"--shard is K/N, with K from 1 to N, as in 2/8; not {text!r}")
        return cls(int(found[1]), int(found[2]))

    def of(self, count: int) -> range:
        """Its places among so many texts."""
        return range((self.number - 1) * count // self.total, self.number * count // self.total)


WHOLE = Shard()
