"""What a public encoder-decoder expects around its text. It is stored with the vocabulary."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from fairseq_mixlingual.text.languages import match_language

SOURCE, TARGET = "{source}", "{target}"  # in a list of symbols, that language's code


@dataclass(frozen=True)
class Conventions:
    before: list[str]  # the symbols before a source
    after: list[str]
    prompt: list[str]  # the decoder's first inputs
    codes: list[str]  # the languages that have a symbol, as the model spells them
    code_format: str  # from such a language to its symbol, as in "__{}__"
    objective: str  # the one that it does without an instruction
    sources: list[str]  # the languages that it does it from and to; none stands for any
    targets: list[str]
    joint: str  # what stands between an instruction and the text
    symbols: Mapping[str, str] = field(
        default_factory=dict
    )  # of languages, if no format gives them
    stored: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Conventions":
        """It keeps the record, which a vocabulary's hash covers, whatever keys that has."""
        names = {each.name for each in fields(cls)} - {"stored"}
        return cls(**{name: record[name] for name in names & record.keys()}, stored=record)

    def to_record(self) -> dict[str, Any]:
        """Without `symbols` if it has none, so that a model's hash stays what it was."""
        left_out = {"stored"} if self.symbols else {"stored", "symbols"}
        own = {key: value for key, value in asdict(self).items() if key not in left_out}
        return dict(self.stored or own)

    @property
    def uses_codes(self) -> bool:
        return TARGET in self.before + self.prompt

    def code(self, lang: str) -> str:
        """The language's symbol. If the model has none, this is the name for a new one."""
        code = match_language(lang, self.codes) or lang
        return self.symbols.get(code) or self.code_format.format(code)

    def is_native(self, objective: str, source: str, target: str) -> bool:
        sides = (source, self.sources), (target, self.targets)
        fits = all(not known or match_language(lang, known) for lang, known in sides)
        is_own = objective == self.objective or (objective, self.objective) == ("ms", "cls")
        return is_own and fits
