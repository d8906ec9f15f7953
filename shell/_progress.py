"""Cuts fairseq's JSON log down to a line for each validation, and keeps warnings and errors."""

import re
import signal
import sys

from fairseq_mixlingual.files.fairseq_log import log_records

_MESSAGE = re.compile(r"^error: |\| WARNING \||nothing to do")


def validations(text: str) -> list[dict[str, float]]:
    return [figures for tag, figures in log_records(text.splitlines()) if tag == "valid"]


def show_progress(raw_line: bytes) -> None:
    line = raw_line.decode(errors="replace")
    if found := validations(line):
        shown = (name for name in ("num_updates", "loss", "rouge1") if name in found[0])
        sys.stderr.write("".join(f"  {name} {found[0][name]:.10g}" for name in shown) + "\n")
    elif _MESSAGE.search(line):
        sys.stderr.write(line)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a filter without a traceback
    for raw_line in sys.stdin.buffer:
        show_progress(raw_line)
