"""Putting back the characters that a model's tokenizer has no pieces for.

T5 reads "Martínez" as "Mart�nez", and writes it so, or as "Martnez". Banning the gap would only
make it "Marténez". So the gap is kept, and filled from the source's word that matches the rest, or
else with the letter that makes the commonest word of the target language.
"""

import re
import unicodedata
from functools import cached_property
from typing import NamedTuple

import regex

from fairseq_mixlingual.pipeline.missing_letters import commonest_spelling
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.text.layout import has_final_stop
from fairseq_mixlingual.text.words import UNSPACED
from fairseq_mixlingual.vocabulary.vocabulary import GAP

CONTEXT = 30  # characters on each side that decide between two places in the source
ENOUGH_LETTERS = 4  # to know a word by, though a letter is missing or wrong
_CHANGES_MEANING = ("<super>", "<sub>", "<fraction>")  # as when m² is normalized to m2
_LETTER = rf"[\w--[{UNSPACED}]]"
_MINUS = re.compile(r"(?:[-–]|\b(?:minus|moins|menos) )$", re.IGNORECASE)


class Place(NamedTuple):
    """A piece of a text, between the texts on its two sides as a model would read them."""

    text: str
    before: str
    after: str

    def likeness(self, other: "Place") -> int:
        """How many of the characters around the two agree, counting outwards."""
        same_before = _common_start(self.before[::-1], other.before[::-1])
        return same_before + _common_start(self.after, other.after)


class LostCharacters:
    """Those of one source, for one step of a model."""

    def __init__(self, source: str, step: Step) -> None:
        self._source, self._step = source, step
        self._as_read = {
            character: read
            for character in set(source)
            if _is_lost(character, read := step.model.as_read(character, step.route.source))
        }
        lost = regex.escape("".join(sorted(self._as_read)) + GAP)
        self._run = regex.compile(f"[{lost}]+")
        # A sign belongs to the number after it, even across a space: "< 5".
        self._word = regex.compile(
            rf"(?V1)(?:[{lost}] (?=\d))?[{_LETTER}{lost}]+(?:(?<=\d)[.,]\d+)*"
        )

    @property
    def share(self) -> float:
        """Of the source's letters, those that the model cannot read."""
        gaps = [each for each, read in self._as_read.items() if each.isalpha() and GAP in read]
        if not gaps:
            return 0.0
        return sum(map(self._source.count, gaps)) / sum(map(str.isalpha, self._source))

    def restore(self, output: str) -> str:
        """A gap stays if nothing can fill it."""
        if self._as_read:
            output = self._word.sub(self._restored_word, output)
        if GAP not in output:
            return output
        output = regex.sub(rf"(?V1)[{_LETTER}{GAP}]+", self._filled_word, output)
        return self._with_signs(output)

    def dropped_from(self, translation: str) -> list[str]:
        """The source's signs and units that a translation lacks. Words may have been translated."""
        return [
            place.text
            for place in self._lossy_words
            if sum(each.isalpha() and each not in self._as_read for each in place.text) < 3
            or any(unicodedata.category(each)[0] in "SN" for each in self._lost_in(place.text))
            if any(each not in translation for each in self._lost_in(place.text) if _is_sign(each))
        ]

    def _lost_in(self, text: str) -> list[str]:
        return [character for character in text if character in self._as_read]

    def _place(self, found: "regex.Match[str]") -> Place:
        def as_read(text: str) -> str:
            read = "".join(self._as_read.get(each, each) for each in text)
            return " ".join(f"|{read}|".replace(GAP, "").lower().split())[1:-1]

        text, (start, end) = found.string, found.span()
        return Place(
            found[0],
            as_read(text[max(start - CONTEXT, 0) : start]),
            as_read(text[end : end + CONTEXT]),
        )

    @cached_property
    def _source_words(self) -> list["regex.Match[str]"]:
        return list(self._word.finditer(self._source))

    @cached_property
    def _lossy_words(self) -> list[Place]:
        if not self._as_read:
            return []
        return [self._place(each) for each in self._source_words if self._lost_in(each[0])]

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        """For each word with a lost character, the ways in which the model may write it."""
        patterns = {}
        for word, before, _ in self._lossy_words:
            known = sum(each.isalnum() and each not in self._as_read for each in word)
            may_guess = known >= ENOUGH_LETTERS or before.rstrip()[-1:].isdigit()  # "µg" as "mg"
            parts = []
            for each in word:
                if each not in self._as_read:
                    parts.append({" ": " ?", ".": "[.,]", ",": "[.,]"}.get(each, re.escape(each)))
                elif self._as_read[each] == GAP and each.isalpha() and may_guess:
                    parts.append(rf"(?:{GAP}|[^\W\d]{{1,2}})?")
                else:
                    parts.append(re.escape(self._as_read[each]).replace(GAP, f"{GAP}?"))
            is_known = known or any(self._as_read[each].strip(GAP) for each in self._lost_in(word))
            if is_known and len(self._lost_in(word)) <= 6:  # more would make the pattern slow
                patterns[word] = re.compile("".join(parts), re.IGNORECASE)
        return patterns

    def _restored_word(self, found: "regex.Match[str]") -> str:
        """The source's spelling of a word, if that is where the model has it from."""
        written = found[0]
        words = {word for word, pattern in self._patterns.items() if pattern.fullmatch(written)}
        if not words:
            return written
        place = self._place(found)
        best = max((each for each in self._lossy_words if each.text in words), key=place.likeness)
        if GAP in written:
            return best.text
        same = (each for each in self._source_words if _folded(each[0]) == _folded(written))
        if any(place.likeness(self._place(each)) >= place.likeness(best) for each in same):
            return written  # the source has it so too
        is_number = any(map(str.isdigit, written))
        number = re.search(r"\d+ ?$", place.before)
        is_its_unit = bool(number and best.before.endswith(number[0]))
        has_its_sign = is_number and _MINUS.search(found.string[: found.start()][-8:])
        is_sure = is_number or is_its_unit or len(written) >= ENOUGH_LETTERS
        return best.text if is_sure and not has_its_sign else written

    def _filled_word(self, found: "regex.Match[str]") -> str:
        """A source's word with another ending, or else a word of the target language."""
        word = found[0]
        if GAP not in word:
            return word
        for original, pattern in self._patterns.items():
            inside = pattern.search(word) if len(original) > ENOUGH_LETTERS else None
            if inside and GAP in inside[0]:
                return word[: inside.start()] + original + word[inside.end() :]
        before = found.string[: found.start()].rstrip(" \"„“«'(")
        starts_sentence = not before or has_final_stop(before)
        if word == GAP and (self._signs or not starts_sentence):  # otherwise, as the French "À"
            return word
        model, lang = self._step.model, self._step.route.target

        def can_spell(letter: str) -> bool:
            return GAP not in model.as_read(letter, lang)

        return commonest_spelling(word, lang, can_spell, starts_sentence) or word

    @cached_property
    def _signs(self) -> list[Place]:
        """The source's runs of lost characters that are not part of a word."""
        edge = regex.compile(f"(?V1){_LETTER}")
        return [
            self._place(run)
            for run in self._run.finditer(self._source)
            if not run[0].isalpha()
            or not edge.search(
                self._source[max(run.start() - 1, 0) : run.start()]
                + self._source[run.end() : run.end() + 1]
            )
        ]

    def _with_signs(self, output: str) -> str:
        """Each remaining gap takes the sign whose surroundings are most like its own."""
        left = list(self._signs)
        for sign in self._signs:  # those that came back with their words
            if output.count(sign.text) > sum(each.text == sign.text for each in self._signs) - sum(
                each.text == sign.text for each in left
            ):
                left.remove(sign)
        in_order = output.count(GAP) == len(left) and self._step.route.objective == "mt"

        def sign_for(gap: "regex.Match[str]") -> str:
            place = self._place(gap)
            is_inside_a_word = place.before[-1:].isalpha() and place.after[:1].isalpha()
            if not left:
                return GAP
            best = left[0] if in_order else max(left, key=place.likeness)
            is_sure = place.likeness(best) >= ENOUGH_LETTERS or (
                not is_inside_a_word and (in_order or len({each.text for each in left}) == 1)
            )
            if not is_sure:
                return GAP
            left.remove(best)
            return best.text

        return regex.sub(GAP, sign_for, output)


def _common_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _is_lost(character: str, as_read: str) -> bool:
    """Full-width forms and ligatures are only normalized, and a model may lack letter case."""
    if character == as_read or character.isspace():
        return False
    if unicodedata.decomposition(character).startswith(_CHANGES_MEANING):
        return True
    return _folded(character) != _folded(as_read)


def _is_sign(character: str) -> bool:
    """Whether a translation has no other way to say it. Quotation marks and dashes vary."""
    return (
        unicodedata.category(character) not in ("Pi", "Pf", "Pd", "Cf", "Mn")
        and character not in "‚„¿¡"
    )


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace(",", ".")
