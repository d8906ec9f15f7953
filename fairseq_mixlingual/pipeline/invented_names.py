"""The names that a model wrote and that its source lacks."""

from functools import cached_property

import regex

from fairseq_mixlingual.evidence.names import STEM, plain_letters
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.text.frequencies import COMMON_WORD, word_frequencies
from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.scripts import fits_language
from fairseq_mixlingual.text.words import UNSPACED

# Not at the start of a sentence or a quotation, where any word has a capital.
_CAPITALIZED = regex.compile(rf"(?<=[\w,] |\w-|[{UNSPACED}，、])\p{{Lu}}\p{{Ll}}\p{{LC}}{{2,}}")
_LONG_WORD = regex.compile(r"\b\p{LC}{4,}\b")
HEADLINE = 0.75  # of a text's long words; with more capitals, they say nothing
MORE_FREQUENT = 1.25  # in the source's language; "Vienna" is not, so it may translate "Wien"


class SourceNames:
    """For the outputs of one source. It finds none for a model whose tokenizer is hidden."""

    def __init__(self, source: str, step: Step) -> None:
        self._source, self._model = source, step.model
        _, self._source_lang, self._lang = step.route

    def lacks(self, output: str) -> list[str]:
        words = dict.fromkeys(_CAPITALIZED.findall(output))
        new = [word for word in words if plain_letters(word)[:STEM] not in self._letters]
        if not new or _is_headline(output):
            return []
        return [word for word in new if self._is_a_name(word) and self._would_be_copied(word)]

    @cached_property
    def _letters(self) -> str:
        return plain_letters(self._source)

    def _is_a_name(self, word: str) -> bool:
        """A tokenizer has longer pieces for the usual form: "Ford" and "team", not "Team"."""
        usual, small = (self._model.size(f"a {form}", self._lang) for form in (word, word.lower()))
        return usual < small

    def _would_be_copied(self, name: str) -> bool:
        """Whether the source, if it meant this name, would spell it so, and not in its own way."""
        if not fits_language(name, self._source_lang):
            return False
        there = word_frequencies(self._source_lang).get(name.lower(), 0.0)
        if base_language(self._source_lang) == base_language(self._lang):
            return 0 < there < COMMON_WORD
        here = word_frequencies(self._lang).get(name.lower(), 0.0)
        return MORE_FREQUENT * here < there < COMMON_WORD


def _is_headline(text: str) -> bool:
    words = _LONG_WORD.findall(text)
    has_spaces = not regex.search(f"[{UNSPACED}]", text)
    return has_spaces and sum(word[0].isupper() for word in words) > HEADLINE * len(words)
