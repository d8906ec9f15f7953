"""Running the stock fairseq-train, with its log in a file and one bar on the screen."""

import json
import logging
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.progress import progress_bar

logger = logging.getLogger(__name__)

_RECORD = re.compile(r"\| (train_inner|valid) \| (\{.*\})")
_WARNING = re.compile(r"\| WARNING \| fairseq_mixlingual\S* \| (.*)")
_ERROR = re.compile(r"(?:fairseq-train: )?error: (.*)")
_SKIPPED = "attempting to recover from OOM"
_OUT_OF_MEMORY = (
    "a batch does not fit in the GPU's memory, and is skipped; free the GPU, or start a new run "
    "that ends with `-- --max-tokens 1024 --checkpoint-activations`"
)


class Progress:
    """Reads the log as it grows."""

    def __init__(self, seconds: float, shown: bool) -> None:
        self.figures = {"loss": "?", "valid ROUGE-1": "?"}
        self.seconds = seconds
        self.skipped = 0  # batches
        self.error = self.last_line = ""
        self.bar = progress_bar(
            "", seconds, shown, bar_format="training {percentage:3.0f}% |{bar}| {desc}"
        )

    def read(self, line: str) -> None:
        self.last_line = line.strip() or self.last_line
        if error := _ERROR.match(line):
            self.error = error[1]
        elif _SKIPPED in line:
            self.skipped += 1
            if self.skipped == 1:
                self.bar.write(f"warning: {_OUT_OF_MEMORY}", file=sys.stderr)
        elif (warning := _WARNING.search(line)) and not self.bar.disable:
            self.bar.write(f"warning: {warning[1]}", file=sys.stderr)
        elif (found := _RECORD.search(line)) and not self.bar.disable:
            record = json.loads(found[2])
            if found[1] == "valid":
                self.figures["valid ROUGE-1"] = record.get("valid_rouge1", "?")
            else:
                self.figures["loss"] = record.get("loss", "?")
            done = min(float(record.get("wall", self.bar.n)), self.seconds)  # it survives a resume
            figures = ", ".join(f"{name} {value}" for name, value in self.figures.items())
            left = tqdm.format_interval(self.seconds - done)
            self.bar.set_description_str(f"{left} left, {figures}", refresh=False)
            self.bar.update(done - self.bar.n)


def run_fairseq_train(
    command: list[str], log: Path, seconds: float, lock: int, shown: bool
) -> None:
    """It writes to the log itself, so it loses nothing if this process is killed."""
    places = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if not (program := shutil.which(command[0], path=places)):
        raise InputError(f"there is no {command[0]} here; install fairseq-mixlingual again")
    with open(log, "ab") as output, open(log, "rb") as growing:
        growing.seek(0, os.SEEK_END)
        process = subprocess.Popen(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[lock],
            # Ctrl-C reaches it too, and would end it before it has saved.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
        )
        progress, pending, running = Progress(seconds, shown), b"", True
        with progress.bar, _passing_on_signals(process):
            while running:
                with suppress(subprocess.TimeoutExpired):
                    running = process.wait(0.5) is None
                *lines, pending = (pending + growing.read()).split(b"\n")
                for line in lines:
                    progress.read(line.decode(errors="replace"))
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
        raise InputError(
            progress.error or f"fairseq-train failed ({progress.last_line}); see {log}"
        )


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
