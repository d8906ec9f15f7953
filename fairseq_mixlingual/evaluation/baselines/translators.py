"""Translation for the pipeline baselines: sentence by sentence, by a model or a command."""

import shlex
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from fairseq_mixlingual.checkpoints.hub import is_hub_name
from fairseq_mixlingual.errors import InputError

Translator = Callable[[list[str]], list[str]]


def names_a_model(translator: str) -> bool:
    """Whether it is a model's file, folder or OWNER/NAME, rather than a command."""
    if Path(translator).is_dir() or (translator.endswith(".pt") and Path(translator).is_file()):
        return True
    return "/" in translator and is_hub_name(translator)


class CommandTranslator:
    """A program that turns each line of its standard input into one line of output, in UTF-8."""

    def __init__(self, command: str) -> None:
        try:
            self._argv = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--translator: {str(error).lower()}; check its quotes") from None
        if not self._argv or shutil.which(self._argv[0]) is None:
            raise InputError(f"--translator: cannot run {command!r}; name an executable program")
        if "|" in self._argv:
            raise InputError("--translator runs without a shell; for a pipe, write sh -c 'a | b'")

    def __call__(self, sentences: list[str]) -> list[str]:
        text = "".join(f"{sentence}\n" for sentence in sentences)
        done = subprocess.run(self._argv, input=text.encode(), stdout=subprocess.PIPE)
        name = f"the translator {self._argv[0]}"
        if done.returncode:
            raise InputError(f"{name} exited with status {done.returncode}; try it on its own")
        try:
            output = done.stdout.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = done.stdout.count(b"\n", 0, error.start) + 1
            raise InputError(f"{name}, line {line}: not UTF-8; make it write UTF-8") from None
        lines = output.removesuffix("\n").split("\n") if output else []
        if len(lines) != len(sentences):
            raise InputError(
                f"{name} wrote {len(lines):,} lines for {len(sentences):,}; "
                "it must write one line for each line that it reads"
            )
        return lines
