"""A translator that is a program of the user's."""

import shlex
import shutil
import subprocess
from collections.abc import Sequence

from fairseq_mixlingual.errors import WITHHELD, InputError
from fairseq_mixlingual.objectives.routes import ANY
from fairseq_mixlingual.pipeline.text_model import Output, Prompt, TextModel
from fairseq_mixlingual.vocabulary.framing import Route


class CommandModel(TextModel):
    """A program that turns each line of its standard input into one line of output, in UTF-8."""

    routes = (Route("mt", ANY, ANY),)

    def __init__(self, command: str) -> None:
        self.name = command
        try:
            self._argv = shlex.split(command)
        except ValueError as error:
            raise InputError(f"--translator: {str(error).lower()}; check its quotes") from None
        if not self._argv or shutil.which(self._argv[0]) is None:
            raise InputError(f"--translator: cannot run {command!r}; name an executable program")
        if "|" in self._argv:
            raise InputError("--translator runs without a shell; for a pipe, write sh -c 'a | b'")

    @property
    def identity(self) -> str:
        return self.name

    def with_instruction(self, instruction: str, objective: str | None) -> TextModel:
        raise InputError("a command takes no --instruction; leave it out")

    def generate(self, route: Route, prompts: Sequence[Prompt]) -> list[list[Output]]:
        lines = self._run([" ".join(prompt.text.split()) for prompt in prompts])
        return [[Output(text, text)] for text in (" ".join(line.split()) for line in lines)]

    def _run(self, sentences: list[str]) -> list[str]:
        text = "".join(f"{sentence}\n" for sentence in sentences)
        done = subprocess.run(self._argv, input=text.encode(), stdout=subprocess.PIPE)
        name = f"the translator {self._argv[0]}"
        if done.returncode not in (0, WITHHELD):  # the command may be `mixlingual summarize`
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
