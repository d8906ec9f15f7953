"""From the name that a user gives to a model. Every command resolves names here."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_mixlingual.engines.ctranslate2_engine import ExportedEngine
from fairseq_mixlingual.errors import InputError, WrongTypeError
from fairseq_mixlingual.files.checksums import is_archive
from fairseq_mixlingual.importing.hub import is_hub_name
from fairseq_mixlingual.importing.opening import is_chat_model, is_export, open_checkpoint
from fairseq_mixlingual.pipeline.command_model import CommandModel
from fairseq_mixlingual.pipeline.endpoint_model import (
    EndpointModel,
    EndpointOptions,
    names_an_endpoint,
)
from fairseq_mixlingual.pipeline.local_model import LocalModel
from fairseq_mixlingual.pipeline.text_model import TextModel
from fairseq_mixlingual.search.options import PRECISIONS

if TYPE_CHECKING:
    from fairseq_mixlingual.checkpoints.checkpoint import Checkpoint


def open_model(
    name: str | Path,
    device: str | None = None,
    precision: str | None = None,
    endpoint: EndpointOptions | None = None,
) -> TextModel:
    """A checkpoint, a folder, a Hugging Face name, an endpoint or a command.

    torch is imported only for a model that needs it.
    """
    if not isinstance(name, str | Path):
        raise WrongTypeError(f"a model is named by a string or a path, not {name!r:.40}")
    if precision not in (None, *PRECISIONS):
        raise InputError(f"unknown precision {precision!r}; choose from {', '.join(PRECISIONS)}")
    if names_an_endpoint(name):
        return EndpointModel(str(name), endpoint or EndpointOptions())
    if isinstance(name, str) and names_a_command(name):
        return CommandModel(name)
    if is_export(name):
        if precision:
            raise InputError("an export has its own precision; leave out --precision")
        return LocalModel(str(name), ExportedEngine(Path(name), device))

    from fairseq_mixlingual.engines.prepared_engine import open_and_prepare, open_prepared

    def read() -> "Checkpoint":
        with _also_no_program(name):
            return open_checkpoint(name)

    if engine := open_prepared(name, device, precision):
        return LocalModel(str(name), engine)
    with _also_no_program(name):
        if is_chat_model(name):
            from fairseq_mixlingual.pipeline.chat_model import ChatModel

            return ChatModel(name, device, precision)
    return LocalModel(str(name), open_and_prepare(name, read, device, precision))


@contextmanager
def _also_no_program(name: str | Path) -> Iterator[None]:
    """A bare name that fails as a model may have been meant as either."""
    try:
        yield
    except InputError as error:
        if "/" in str(name) or not is_hub_name(name):
            raise
        raise InputError(f"{error}; it cannot run as a program either") from None


def names_a_command(name: str) -> bool:
    """Whether it is a program, or words that are no file's name, rather than a model."""
    if names_an_endpoint(name):
        return False
    path = os.path.expanduser(name)
    if os.path.isdir(path) or (os.path.isfile(path) and is_archive(Path(path))):
        return False
    if shutil.which(name):
        return not name.endswith(".pt")
    words = name.split()
    if os.path.exists(path) or len(words) == 1:
        return False
    is_a_missing_checkpoint = name.endswith(".pt") and not shutil.which(words[0])
    return not is_a_missing_checkpoint
