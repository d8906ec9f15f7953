"""The `mixlingual` command.

Each public module here is a subcommand, with `add_arguments(parser)` and `run(args)`, which may
return an exit status. Its docstring is its help. It imports torch and other slow libraries inside
`run`, so that `--help` is instant.
"""

import argparse
import atexit
import gc
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

from fairseq_mixlingual import __version__
from fairseq_mixlingual.errors import InputError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mixlingual", description="Cross-lingual summarization with fairseq."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(__path__):
        if found.name.startswith("_"):
            continue
        module = importlib.import_module(f"{__name__}.{found.name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            found.name.rstrip("_").replace("_", "-"),
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # or every new flag could break a script
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _set_up_process() -> None:
    """Flags, file names and output hold any language, and SIGTERM removes half-written files."""
    if sys.getfilesystemencoding() == "ascii":  # Python takes another only as it starts
        os.environ["PYTHONUTF8"] = "1"
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    atexit.register(gc.freeze)  # or Python would spend a third of a second freeing torch's objects


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        _set_up_process()
    words, passed_on = list(sys.argv[1:] if argv is None else argv), []
    if words[:1] == ["train"] and "--" in words:  # what follows is for fairseq-train
        words, passed_on = words[: words.index("--")], words[words.index("--") + 1 :]
    args = build_parser().parse_args(words)
    args.passed_on = passed_on
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fairseq_mixlingual").setLevel(logging.INFO)
    try:
        status = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        return _fail(error.with_flags)
    except MemoryError:
        return _fail("out of memory; allow this command more, or give it less at a time")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}")
    return status or 0


def _fail(message: str) -> int:
    print("error:", *message.splitlines(), file=sys.stderr)  # a name can hold a line break
    return 1
