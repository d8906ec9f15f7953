"""One writer at a time. The system frees a lock when its holder ends, even by a kill."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

logger = logging.getLogger(__name__)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(file)
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(timeout=0))
        except Timeout:
            logger.info(f"waiting for another command that is writing to {file.parent}")
            held.enter_context(lock)
        except NotImplementedError:  # Lustre, for one, can be mounted without locks
            logger.warning(f"warning: {file} cannot be locked; run one command on it at a time")
        yield
