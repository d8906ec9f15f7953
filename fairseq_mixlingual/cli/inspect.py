"""Say what a model or a data-bin is: its family, size, languages, routes, limits and origin.

A route is an objective with its two languages, such as `cls en-de`, and * stands for any language.
Its source prefix is the text that goes before an input in transformers.
"""

import argparse
import json
from typing import Any

from fairseq_mixlingual.cli._line_files import check_distinct, write_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a checkpoint, export, data-bin, folder or Hugging Face name")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    from fairseq_mixlingual.importing.description import describe

    check_distinct([args.model], "-")
    facts = describe(args.model)
    if args.json:
        write_lines("-", [json.dumps(facts)])
    else:
        known = {name: fact for name, fact in facts.items() if fact not in (None, {}, [])}
        write_lines(
            "-", (f"{name.replace('_', ' '):21} {_shown(fact)}" for name, fact in known.items())
        )


def _shown(fact: Any) -> str:
    if isinstance(fact, dict):
        return f"\n{'':22}".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in fact.items()
        )
    if isinstance(fact, bool):
        return "yes" if fact else "no"
    return (
        ", ".join(fact)
        if isinstance(fact, list)
        else f"{fact:,}"
        if isinstance(fact, int)
        else fact
    )
