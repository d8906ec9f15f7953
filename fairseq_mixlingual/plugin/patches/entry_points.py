"""The two steps of every fairseq command: it parses its flags, and then it calls its main function.

--user-dir loads the plugin when the command has begun, so these are the outermost calls that can be
patched, and the place to catch an InputError.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from fairseq import options
from fairseq.distributed import utils

from fairseq_mixlingual.plugin.patches import half_precision, saved_architecture, torchrun
from fairseq_mixlingual.plugin.patches.one_line_errors import one_line_errors
from fairseq_mixlingual.plugin.patches.wrapping import running_command, wrap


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
    saved_architecture.set_defaults(parser, input_args)
    parsed = original(parser, input_args, parse_known, suppress_defaults, modify_parser)
    half_precision.undo_tpu(parsed if isinstance(parsed, Namespace) else parsed[0])
    return parsed


@one_line_errors()
def _call_main(original: Callable[..., Any], cfg: Any, *args: Any, **kwargs: Any) -> Any:
    torchrun.join_ranks(cfg)
    return original(cfg, *args, **kwargs)


@one_line_errors()
def _main(original: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return original(*args, **kwargs)


def install() -> None:
    wrap(options, "parse_args_and_arch", _parse)
    wrap(utils, "call_main", _call_main)
    for name in ("generate", "preprocess"):  # these call theirs directly
        if command := running_command(name):
            wrap(command, "main", _main)
