"""Write the command reference from the `mixlingual` parser and the plugin's fairseq flags."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from fairseq import models, registry, tasks, utils

import fairseq_mixlingual
from fairseq_mixlingual import cli

PAGE = Path(__file__).parent / "reference/commands.md"
OPENING = """\
# Command reference

`mixlingual COMMAND --help` gives the meaning and the default of each argument below. This page is
generated, so after you change a flag, run `python docs/write_commands.py`.
"""
FAIRSEQ = """\
## Flags for fairseq's commands

`fairseq-train`, `fairseq-generate`, `fairseq-interactive` and `fairseq-validate` take these flags
beside their own, once they are given `--user-dir "$(mixlingual user-dir)"` and the choice in the
last column. The default sizes are those of the `_base` architecture. Another `--arch` has its own,
and a run that starts from a checkpoint takes `--arch` and the sizes from it.
"""


def page() -> str:
    listed = table(("Command", "What it does", "Arguments"), list(commands(cli.build_parser())))
    return "\n".join([OPENING, listed, FAIRSEQ, *fairseq_flags()])


def commands(parent: argparse.ArgumentParser) -> Iterator[tuple[str, str, str]]:
    for action in parent._actions:
        if isinstance(action, argparse._SubParsersAction):
            for parser in action.choices.values():
                purpose = (parser.description or "").partition("\n")[0]
                name = parser.prog.removeprefix("mixlingual ")
                yield f"`{name}`", escape(purpose), " ".join(arguments(parser))
                yield from commands(parser)


def arguments(parser: argparse.ArgumentParser) -> Iterator[str]:
    skipped = argparse._HelpAction, argparse._SubParsersAction
    for action in parser._actions:
        if not isinstance(action, skipped) and action.help != argparse.SUPPRESS:
            yield f"`{max(action.option_strings, key=len, default=action.dest.upper())}`"


def fairseq_flags() -> Iterator[str]:
    utils.import_user_module(argparse.Namespace(user_dir=fairseq_mixlingual.__path__[0]))
    registries = {
        "--task": tasks.TASK_REGISTRY,
        "--arch": models.ARCH_MODEL_REGISTRY,
        "--criterion": registry.REGISTRIES["criterion"]["registry"],
        "--optimizer": registry.REGISTRIES["optimizer"]["registry"],
    }
    takers = defaultdict(list)  # for each flag, the choices that have it
    for flag, registered in registries.items():
        for name, owner in sorted(registered.items()):
            if owner.__module__.startswith(fairseq_mixlingual.__name__):
                is_a_size = flag == "--arch" and not name.endswith(("_base", "_pretrained"))
                for row in () if is_a_size else config_flags(getattr(owner, "__dataclass")):
                    takers[(flag, *row)].append(name.removesuffix("_base"))
    rows = [(*row, f"`{flag}` {', '.join(names)}") for (flag, *row), names in takers.items()]
    yield table(("Flag", "Default", "Meaning", "With"), rows)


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
