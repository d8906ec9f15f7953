"""--base-url, for every command that takes a model."""

import argparse

from fairseq_mixlingual.cli._records import Flags
from fairseq_mixlingual.errors import InputError


def add_base_url(flags: Flags) -> None:
    about = "the address of a model that is named openai:NAME (default: OPENAI_BASE_URL)"
    flags.add_argument("--base-url", metavar="URL", help=about)


def apply_base_url(args: argparse.Namespace, *models: str) -> None:
    """Each of these arguments that names an endpoint's model gets the address."""
    from fairseq_mixlingual.pipeline.endpoint_model import at_address, names_an_endpoint

    if not getattr(args, "base_url", None):
        return
    if not any(names_an_endpoint(getattr(args, name)) for name in models):
        raise InputError("--base-url is for a model that is named openai:NAME; name it so")
    for name in models:
        setattr(args, name, at_address(getattr(args, name), args.base_url))
