"""The translator and the one that translates back: models or commands, opened when first needed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.pipeline.command_model import CommandModel
from fairseq_mixlingual.pipeline.local_model import identity_on_disk
from fairseq_mixlingual.pipeline.opening import names_a_command, open_model
from fairseq_mixlingual.pipeline.routing import trained_step, translation_step
from fairseq_mixlingual.pipeline.text_model import Search, TextModel
from fairseq_mixlingual.pipeline.translating import Translator
from fairseq_mixlingual.text.languages import english_name

_NO_WAY_BACK = "name one that does with --back-translator, or keep every pair with --no-filter"


@dataclass(frozen=True)
class Translators:
    forward: str
    backward: str | None = None  # by default the same model
    round_trip: bool = True
    beam: int | None = None
    max_len: int | None = None
    precision: str | None = None
    batch_size: int = 32
    device: str | None = None

    def __post_init__(self) -> None:
        if self.backward and not self.round_trip:
            raise InputError("--no-filter translates nothing back; leave out --back-translator")
        if self.round_trip and not self.backward and names_a_command(self.forward):
            CommandModel(self.forward)  # a mistyped name is the likelier fault
            raise InputError(f"a command does not translate back; {_NO_WAY_BACK}")

    @property
    def back_name(self) -> str | None:
        return (self.backward or self.forward) if self.round_trip else None

    def settings(self) -> dict[str, Any]:
        """What decides the translations, by flag. A model on disk counts by its contents."""
        forward = _identity(self.forward)
        backward = _identity(self.backward) if self.backward else forward
        return {
            "--translator": forward,
            "--back-translator or --no-filter": backward if self.round_trip else None,
            "--beam": self.beam,
            "--max-len": self.max_len,
            "--precision": self.precision,
        }

    def open(self, lang: str, into: str) -> tuple[Translator, Translator | None]:
        """The way there, and the way back. A direction that its model lacks is refused."""
        model = open_model(self.forward, self.device, self.precision)
        forward = self._one_way(model, lang, into)
        if not self.round_trip:
            return forward, None
        if self.backward and self.backward != self.forward:
            model = open_model(self.backward, self.device, self.precision)
        elif not trained_step(model, "mt", into, lang):
            raise InputError(
                f"{self.forward} does not translate {english_name(into)} back into "
                f"{english_name(lang)}; {_NO_WAY_BACK}"
            )
        return forward, self._one_way(model, into, lang)

    def _one_way(self, model: TextModel, source: str, target: str) -> Translator:
        search = Search(batch_size=self.batch_size).changed(beam=self.beam, max_len=self.max_len)
        step = translation_step(model, source, target)
        model.check(step.route, search)
        return Translator(step, search)


def _identity(name: str) -> str | list[str]:
    return (
        name if names_a_command(name) or not Path(name).exists() else identity_on_disk(Path(name))
    )
