"""Running jobs side by side. A job is a function that runs commands one after another."""

import asyncio
import signal
import sys
from asyncio.subprocess import Process
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path

from _progress import show_progress

Job = Callable[[], Awaitable[None]]

# Ctrl-C would end a training unsaved, so commands ignore it, and get SIGTERM from `run` instead.
_IGNORING_CTRL_C = ("sh", "-c", 'trap "" INT; exec "$@"', "sh")
_LONGEST_LINE = 1 << 26  # bytes


class Failure(Exception):
    """The message is one line, for the user."""


async def run(*command: object, log: Path | None = None) -> bytes:
    """A command's output. With a `log`, all it prints is appended there, and its progress shown."""
    # Cancelling the start itself would kill a command that is already at work.
    starting = asyncio.create_task(_start(command, with_errors=bool(log)))
    reading = asyncio.create_task(_read(starting, log))
    try:
        output = await asyncio.shield(reading)
    except (asyncio.CancelledError, OSError):
        with suppress(ProcessLookupError):
            (await starting).terminate()
        await reading  # a training saves first
        raise
    if starting.result().returncode:
        raise Failure(f"see {log}" if log else "")  # without a log, it has said why itself
    return output


async def _start(command: Iterable[object], with_errors: bool) -> Process:
    return await asyncio.create_subprocess_exec(
        *_IGNORING_CTRL_C,
        *map(str, command),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT if with_errors else None,
        limit=_LONGEST_LINE,
    )


async def _read(starting: Awaitable[Process], log: Path | None) -> bytes:
    process = await starting
    if log and process.stdout:
        with open(log, "ab", buffering=0) as file:
            async for line in process.stdout:
                file.write(line)
                show_progress(line)
    return (await process.communicate())[0]


async def run_all(jobs: Iterable[Job], at_once: int) -> None:
    """Start the jobs in order. One that fails does not stop the others, whose work is kept."""
    waiting, failures = iter(jobs), []

    async def work() -> None:
        for job in waiting:
            try:
                await job()
            except (Failure, OSError) as error:
                failures.append(error)
                _report(error)

    # With `return_exceptions`, a cancelled `gather` waits until every worker has stopped.
    for error in await asyncio.gather(*(work() for _ in range(at_once)), return_exceptions=True):
        if error:
            raise error
    if failures:
        raise Failure(f"{len(failures)} of the runs failed; mend the cause and run this again")


def exit_status(main: Job) -> int:
    """Run `main` until it ends or fails, or until Ctrl-C or SIGTERM has stopped its commands."""

    async def supervise() -> int:
        task, received = asyncio.ensure_future(main()), list[int]()

        def stop(number: int) -> None:
            if not received:
                task.cancel()
            received.append(number)

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        try:
            await task
        except asyncio.CancelledError:
            return 128 + received[0]
        except (Failure, OSError) as error:
            _report(error)
            return 1
        return 0

    return asyncio.run(supervise())


def _report(error: Exception) -> None:
    if str(error):
        print(f"error: {error}", file=sys.stderr)
