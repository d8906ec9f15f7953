"""The two steps of every fairseq command: it parses its flags, and then it calls its main function.

--user-dir loads the plugin when the command has begun, so these are the outermost calls that can be
patched, and the place to catch an InputError.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

from fairseq import options
from fairseq.distributed import utils

from fairseq_mixlingual.plugin.hooks import ranks, saved_architecture, stock_flags
from fairseq_mixlingual.plugin.hooks.one_line_errors import (
    exit_with_error,
    naming_files,
    one_line_errors,
)
from fairseq_mixlingual.plugin.patches import old_warnings
from fairseq_mixlingual.plugin.wrapping import is_ours, running_command, wrap


@one_line_errors()
def _parse(
    original: Callable[..., Any],
    parser: ArgumentParser,
    input_args: list[str] | None = None,
    parse_known: bool = False,
    suppress_defaults: bool = False,
    modify_parser: Callable[[ArgumentParser], None] | None = None,
) -> Any:
    if modify_parser:  # it may set defaults; fairseq too calls it before each parse
        modify_parser(parser)
    task = ArgumentParser(add_help=False, allow_abbrev=False)
    task.add_argument("--task", nargs="?", default=parser.get_default("task"))
    if not is_ours(task.parse_known_args(input_args)[0]):
        return original(parser, input_args, parse_known, suppress_defaults, modify_parser)

    old_warnings.ignore()
    # The usage, which argparse would print first, is a hundred lines long.
    parser.error = partial(exit_with_error, status=2)  # type: ignore[method-assign]
    given, _ = parser.parse_known_args(input_args)
    training = hasattr(given, "max_update") and hasattr(given, "arch")
    stock_flags.check(vars(given), training)
    if training:
        saved_architecture.set_defaults(parser, given)
    if given.cpu:
        parser.set_defaults(distributed_world_size=1)  # not the number of GPUs
    parsed = original(parser, input_args, parse_known, suppress_defaults, modify_parser)
    (parsed if isinstance(parsed, Namespace) else parsed[0]).tpu = False  # --bf16 switches it on
    return parsed


@one_line_errors()
def _call_main(original: Callable[..., Any], cfg: Any, main: Any, **kwargs: Any) -> Any:
    if not is_ours(cfg):  # it may still use our optimizers
        return original(cfg, main, **kwargs)
    with naming_files():
        return ranks.start(original, cfg, main, **kwargs)


@one_line_errors()
def _main(original: Callable[..., Any], flags: Any) -> Any:
    with naming_files() if is_ours(flags) else nullcontext():
        return original(flags)


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse)
    wrap(utils, "call_main", _call_main)
    for name in ("generate", "preprocess"):  # these call theirs directly
        if command := running_command(name):
            wrap(command, "main", _main)
