"""Running the stock fairseq-train, with its log in a file and one bar on the screen."""

import json
import logging
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.progress import progress_bar
from fairseq_mixlingual.plugin import events

logger = logging.getLogger(__name__)

# glibc would map each large gradient anew, and the page faults take an eighth of an update.
_KEEPING_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}
_OUT_OF_MEMORY = (
    "a batch does not fit in the GPU's memory, and is skipped; free the GPU, or start a new run "
    "that ends with `-- --max-tokens 1024 --checkpoint-activations`"
)


class Progress:
    """Shows the events of a run."""

    def __init__(self, seconds: float, shown: bool, title: str = "training") -> None:
        self.seconds, self.loss, self.rouge1 = seconds, "?", None
        self.skipped, self.error = 0, ""
        self.bar = progress_bar(
            "", seconds, shown, bar_format=title + " {percentage:3.0f}% |{bar}| {desc}"
        )

    def take(self, event: dict[str, Any]) -> None:
        match event:
            case {"kind": "error", "message": message}:
                self.error = message
            case {"kind": "warning", "message": message} if not self.bar.disable:
                self.bar.write(f"warning: {message}", file=sys.stderr)
            case {"kind": "out of memory"}:
                self.skipped += 1
                if self.skipped == 1:
                    self.bar.write(f"warning: {_OUT_OF_MEMORY}", file=sys.stderr)
            case {"kind": "validated", "rouge1": rouge1}:
                self.rouge1 = rouge1
            case {"kind": "progress", "seconds": seconds, "loss": loss}:
                self.loss = loss
                self.bar.update(min(seconds, self.seconds) - self.bar.n)
        left = tqdm.format_interval(self.seconds - self.bar.n)
        description = f"{left} left, loss {self.loss}"
        description += f", valid ROUGE-1 {self.rouge1}" if self.rouge1 else ""
        self.bar.set_description_str(description, refresh=False)


def run_fairseq_train(
    command: list[str], log: Path, title: str, seconds: float, lock: Path, shown: bool
) -> None:
    """It writes to the log itself, so it loses nothing if this process is killed."""
    places = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if not (program := shutil.which(command[0], path=places)):
        raise InputError(f"there is no {command[0]} here; install fairseq-mixlingual again")
    with open(log, "ab") as output, tempfile.NamedTemporaryFile() as growing:
        process = subprocess.Popen(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env={
                **_KEEPING_MEMORY,
                **os.environ,
                events.FILE_VARIABLE: growing.name,
                events.LOCK_VARIABLE: str(lock),
            },
            # Ctrl-C reaches it too, and would end it before it has saved.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        )
        progress, pending, running = Progress(seconds, shown, title), b"", True
        with progress.bar, _passing_on_signals(process):
            while running:
                with suppress(subprocess.TimeoutExpired):
                    running = process.wait(0.5) is None
                *lines, pending = (pending + growing.read()).split(b"\n")
                for line in lines:
                    progress.take(json.loads(line))
    if progress.skipped > 1:
        logger.warning(f"warning: {progress.skipped:,} batches were skipped for want of memory")
    if process.returncode in (128 + signal.SIGTERM, -signal.SIGTERM):
        raise SystemExit(128 + signal.SIGTERM)
    if process.returncode == -signal.SIGKILL:
        raise InputError(
            "fairseq-train was killed, perhaps for its memory; run this again to go on"
        )
    if process.returncode and shutil.disk_usage(log).free < 1 << 20:
        raise InputError(f"{log.parent}: the disk is full; make room, and run this again to go on")
    if process.returncode:
        last_line = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        raise InputError(progress.error or f"fairseq-train failed ({last_line}); see {log}")


@contextmanager
def _passing_on_signals(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """On SIGTERM or Ctrl-C it saves first. It never runs on after an error here."""
    in_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, lambda *_: process.terminate()) if in_main else None
    try:
        yield
    except KeyboardInterrupt:
        logger.info("\nsaving; run this again to go on")
        raise
    finally:
        process.terminate()
        process.wait()
        if in_main:
            signal.signal(signal.SIGTERM, before)
