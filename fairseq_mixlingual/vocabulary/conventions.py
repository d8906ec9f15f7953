"""What a public encoder-decoder expects around its text. It is stored with the vocabulary."""

from dataclasses import dataclass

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

    @property
    def uses_codes(self) -> bool:
        return TARGET in self.before + self.prompt

    def code(self, lang: str) -> str:
        """The language's symbol. If the model has none, this is the name for a new one."""
        return self.code_format.format(match_language(lang, self.codes) or lang)

    def is_native(self, objective: str, source: str, target: str) -> bool:
        sides = (source, self.sources), (target, self.targets)
        fits = all(not known or match_language(lang, known) for lang, known in sides)
        return objective == self.objective and fits
