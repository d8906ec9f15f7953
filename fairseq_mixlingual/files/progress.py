"""Progress, on standard error."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(title: str, total: float | None, shown: bool, **options: Any) -> tqdm:
    """A bar on a terminal. In a log file, an update every 30 seconds, and no cursor movement."""
    if not sys.stderr.isatty():
        options |= {"mininterval": 30, "position": 0}
    return tqdm(desc=title, total=total, disable=not shown, miniters=0, **options)


def line_counter(title: str, total: int | None = None) -> tqdm:
    """Shown only if the step takes long."""
    terminal = sys.stderr.isatty()
    delay = 0.2 if terminal else 30
    return progress_bar(
        title, total, True, unit=" lines", unit_scale=True, leave=not terminal, delay=delay
    )
