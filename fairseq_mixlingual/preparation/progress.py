"""Progress, on standard error."""

import sys

from tqdm import tqdm


def progress(title: str, total: int | None = None) -> tqdm:
    """A bar on a terminal. In a log file, an update now and then from a step that takes long."""
    seconds = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=title,
        total=total,
        unit=" lines",
        unit_scale=True,
        leave=not sys.stderr.isatty(),
        delay=seconds,
        mininterval=seconds,
        miniters=1,
    )
