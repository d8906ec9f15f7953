"""How fairseq-train tells `mixlingual train` what happens: a JSON object a line, in a file."""

import json
import os
from contextlib import suppress
from typing import Any

FILE_VARIABLE = "MIXLINGUAL_EVENTS"
LOCK_VARIABLE = "MIXLINGUAL_LOCK"  # a file that stays locked, also if fairseq outlives its caller


def emit(kind: str, **facts: Any) -> None:
    if path := os.environ.get(FILE_VARIABLE):
        with suppress(OSError), open(path, "a", encoding="utf-8") as file:  # the disk may be full
            file.write(json.dumps({"kind": kind, **facts}) + "\n")
