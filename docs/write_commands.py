"""Write docs/commands.md from the `mixlingual` parser and the plugin's fairseq flags."""

import argparse
import inspect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from itertools import groupby
from pathlib import Path
from typing import Any

from fairseq import models, registry, tasks, utils

import fairseq_mixlingual
from fairseq_mixlingual import cli

PAGE = Path(__file__).with_name("commands.md")
OPENING = """\
# Command reference

This page lists every `mixlingual` command, and the flags that the plugin adds to fairseq's
commands. A command prints the same text with `--help`:

```sh
mixlingual summarize --help
```

The page is generated. After you change a flag, run `python docs/write_commands.py`.
"""
FAIRSEQ = """\
## Flags for fairseq's commands

`fairseq-train`, `fairseq-generate`, `fairseq-interactive` and `fairseq-validate` take these flags
beside their own, once they are given `--user-dir "$(mixlingual user-dir)"` and the choice in the
heading. The default sizes are those of the `_base` architecture. Another `--arch` has its own,
and a run that starts from a checkpoint takes `--arch` and the sizes from it.
"""


def page() -> str:
    parser = cli.build_parser()
    contents = [
        (f"[`{each.dest}`](#mixlingual-{each.dest})", escape(each.help or ""))
        for action in parser._actions
        if isinstance(action, argparse._SubParsersAction)
        for each in action._choices_actions
    ]
    parts = [OPENING, table(("Command", "What it does"), contents), *commands(parser, "##")]
    return "\n".join([*parts, FAIRSEQ, *fairseq_flags()])


def commands(parent: argparse.ArgumentParser, heading: str) -> Iterator[str]:
    for action in parent._actions:
        if isinstance(action, argparse._SubParsersAction):
            for parser in action.choices.values():
                yield f"{heading} {parser.prog}\n"
                yield from paragraphs(f"{parser.description or ''}\n\n{parser.epilog or ''}")
                if rows := list(arguments(parser)):
                    yield table(("Argument", "Meaning"), rows)
                yield from commands(parser, f"{heading}#")


def paragraphs(text: str) -> Iterator[str]:
    """Indented lines of a help text are examples or layouts, and become blocks of code."""
    for paragraph in filter(str.strip, text.split("\n\n")):
        lines = paragraph.strip("\n").splitlines()
        for indented, run in groupby(lines, lambda line: line.startswith(" ")):
            block = inspect.cleandoc("\n" + "\n".join(run))
            yield f"```\n{block}\n```\n" if indented else f"{escape(block)}\n"


def arguments(parser: argparse.ArgumentParser) -> Iterator[tuple[str, str]]:
    formatter = parser._get_formatter()
    for action in parser._actions:
        skipped = argparse._HelpAction, argparse._SubParsersAction
        if isinstance(action, skipped) or action.help == argparse.SUPPRESS:
            continue
        value = formatter._format_args(action, action.dest.upper())
        name = f"{', '.join(action.option_strings)} {value}".strip()
        meaning = escape(formatter._expand_help(action)) if action.help else ""
        required = " (required)" if action.required and action.option_strings else ""
        yield f"`{name}`", f"{meaning}{required}".strip()


def fairseq_flags() -> Iterator[str]:
    utils.import_user_module(argparse.Namespace(user_dir=fairseq_mixlingual.__path__[0]))
    registries = {
        "--task": tasks.TASK_REGISTRY,
        "--arch": models.ARCH_MODEL_REGISTRY,
        "--criterion": registry.REGISTRIES["criterion"]["registry"],
        "--optimizer": registry.REGISTRIES["optimizer"]["registry"],
    }
    for flag, registered in registries.items():
        sharing = defaultdict(list)  # the choices that have the same flags
        for name, owner in sorted(registered.items()):
            if owner.__module__.startswith(fairseq_mixlingual.__name__):
                sharing[tuple(config_flags(getattr(owner, "__dataclass")))].append(f"`{name}`")
        for rows, names in sharing.items():
            yield f"### {flag} {', '.join(names)}\n"
            yield table(("Flag", "Default", "Meaning"), list(rows))


def config_flags(config: Any) -> Iterator[tuple[str, str, str]]:
    for field in fields(config):
        if meaning := field.metadata.get("help"):  # the others copy one of fairseq's own flags
            name = "DATA" if field.name == "data" else f"--{field.name.replace('_', '-')}"
            names = ", ".join(filter(None, [field.metadata.get("argparse_alias"), name]))
            unset = field.default is None or field.default is False
            yield f"`{names}`", "" if unset else f"`{field.default}`", escape(meaning)


def escape(text: str) -> str:
    """Keep what Markdown would read as markup, outside the spans that are already code."""
    spans = text.split("`")
    spans[::2] = (span.replace("<", "&lt;").replace("*", r"\*") for span in spans[::2])
    return "`".join(spans)


def table(header: tuple[str, ...], rows: list[Any]) -> str:
    cells = [
        [" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in [header, *rows]
    ]
    lines = [f"| {' | '.join(row)} |\n" for row in cells]
    return "".join([lines[0], "|---" * len(header) + "|\n", *lines[1:]])


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    PAGE.write_text(page(), encoding="utf-8")
