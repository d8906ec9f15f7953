"""Cuts fairseq's JSON log down to a line for each validation, and keeps warnings and errors."""

import re
import signal
import sys

_MESSAGE = re.compile(r"^error: |\| WARNING \||nothing to do")


def validation_figures(line: str) -> dict[str, str]:
    """A killed run can end in the middle of a record, so this does not ask for whole JSON."""
    return dict(re.findall(r'"valid_(\w+)": "([^"]*)"', line))


def show_progress(raw_line: bytes) -> None:
    line = raw_line.decode(errors="replace")
    if "loss" in (figures := validation_figures(line)):
        shown = (name for name in ("num_updates", "loss", "rouge1") if name in figures)
        sys.stderr.write("".join(f"  {name} {figures[name]}" for name in shown) + "\n")
    elif _MESSAGE.search(line):
        sys.stderr.write(line)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a filter without a traceback
    for raw_line in sys.stdin.buffer:
        show_progress(raw_line)
