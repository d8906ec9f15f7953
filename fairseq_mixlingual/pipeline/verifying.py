"""Verify: the faults that show in an output beside its source, with no model to judge it."""

import re

from fairseq_mixlingual.pipeline.invented_names import SourceNames
from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.pipeline.untranslated import untranslated_words
from fairseq_mixlingual.text.identification import other_language
from fairseq_mixlingual.text.languages import base_language, english_name
from fairseq_mixlingual.text.numbers import SourceNumbers
from fairseq_mixlingual.text.sentences import split_sentences
from fairseq_mixlingual.text.words import is_unspaced, split_words
from fairseq_mixlingual.vocabulary.vocabulary import GAP

EMPTY = Problem("empty", "the model wrote nothing for it")
CUT = Problem("cut", "the limit on length leaves no whole clause; raise --max-len")
LONGEST_LOOP = 16  # words; a longer one is a repeated sentence
_STUTTER = re.compile(r"(\S{1,12}?)\1{7,}")


class Verifier:
    """For the outputs of one source."""

    def __init__(self, source: str, step: Step, given_text: str = "") -> None:
        """`given_text` is what the user has told the output to say."""
        self._source, (_, self._source_lang, self._lang) = source, step.route
        self._numbers = SourceNumbers(f"{source}\n{given_text}", self._source_lang)
        self._names = SourceNames(f"{source}\n{given_text}", step)
        self._given_text, self._translates_all = given_text, step.model.translates_every_word
        self.invented_names: list[str] = []  # of all the outputs so far

    def faults(self, output: str) -> tuple[Problem, ...]:
        if not any(map(str.isalnum, output)):
            return (EMPTY,)
        checks = (
            self._lost_character,
            self._wrong_language,
            self._untranslated_word,
            self._loop,
            self._invented_number,
            self._invented_name,
        )
        return tuple(filter(None, (check(output) for check in checks)))

    def _lost_character(self, output: str) -> Problem | None:
        for word in output.split() if GAP in output else ():
            if GAP in word and word.strip(".,;:!?") not in self._source:
                shown = word.replace(GAP, "?")[:40]
                return Problem("lost_character", f"the model cannot spell {shown!r}")
        return None

    def _wrong_language(self, output: str) -> Problem | None:
        found = other_language(output, self._lang)
        source = base_language(self._source_lang)
        if not found and source != base_language(self._lang):
            sentences = split_sentences(output, self._lang)
            if len(sentences) > 1 and any(
                other_language(s, self._lang) == source for s in sentences
            ):
                found = source
        if not found:
            return None
        return Problem(
            "wrong_language",
            f"the model wrote {english_name(found)}, not {english_name(self._lang)}",
        )

    def _untranslated_word(self, output: str) -> Problem | None:
        if not self._translates_all:
            return None
        for word in untranslated_words(output, self._source_lang, self._lang):
            if word not in self._given_text:
                language = english_name(self._source_lang)
                return Problem("wrong_language", f"the model left {word[:40]!r} in {language}")
        return None

    def _loop(self, output: str) -> Problem | None:
        if (repeated := find_loop(output, self._lang)) is None:
            return None
        if base_language(self._source_lang) == base_language(self._lang):
            words = split_words(repeated, self._lang) * 2
            is_copied = repeated * 8 in self._source or (
                bool(words) and " ".join(words) in " ".join(split_words(self._source, self._lang))
            )
        else:  # a short source that repeats itself may be translated so
            is_copied = len(output) < 2 * len(self._source) < 1000 and bool(
                find_loop(self._source, self._source_lang)
            )
        if is_copied:
            return None
        return Problem("loop", f"the model keeps repeating {repeated[:40]!r}")

    def _invented_number(self, output: str) -> Problem | None:
        if not (invented := self._numbers.lacks(output, self._lang)):
            return None
        return Problem(
            "invented_number", f"the model wrote {invented[0][:40]!r}, a number that the text lacks"
        )

    def _invented_name(self, output: str) -> Problem | None:
        if not (invented := self._names.lacks(output)):
            return None
        self.invented_names += invented
        return Problem(
            "invented_name", f"the model wrote {invented[0][:40]!r}, a name that the text lacks"
        )


def find_loop(text: str, lang: str) -> str | None:
    """What is repeated back to back more often than a writer would."""
    if stutter := next((each for each in _STUTTER.finditer(text) if not each[1].isdigit()), None):
        return stutter[1]
    words, unspaced = split_words(text, lang), is_unspaced(lang)
    if len(words) - len(set(words)) < 2:
        return None
    for period in range(1, min(LONGEST_LOOP, len(words) // 2) + 1):
        copies = 2 if period >= 3 + unspaced else 3 + (unspaced and period == 1)
        run = 0
        for place in range(period, len(words)):
            run = run + 1 if words[place] == words[place - period] else 0
            if run >= period * (copies - 1):
                return ("" if unspaced else " ").join(words[place + 1 - period : place + 1])
    return None
