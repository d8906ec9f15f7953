"""Translation for the pipeline baselines: sentence by sentence, by a model or a command."""

import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.text.sentences import split_sentences

Translator = Callable[[list[str]], list[str]]


def translate_sentences(texts: Iterable[str], lang: str, translator: Translator) -> list[list[str]]:
    """Each text as translated sentences. The translator is called once, without repeats."""
    split = [[" ".join(each.split()) for each in split_sentences(text, lang)] for text in texts]
    distinct = list(dict.fromkeys(sentence for sentences in split for sentence in sentences))
    translated = (" ".join(text.split()) for text in (translator(distinct) if distinct else []))
    table = dict(zip(distinct, translated, strict=True))
    return [[table[sentence] for sentence in sentences if table[sentence]] for sentences in split]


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
