"""A sentence in the form that translators know, and the way back to the form that it had."""

import re
from collections.abc import Callable
from functools import partial
from string import ascii_uppercase
from typing import NamedTuple

import regex

from fairseq_mixlingual.text.layout import BULLET
from fairseq_mixlingual.text.words import UNSPACED, is_unspaced

# One emoji with its modifiers, a flag or a keycap. Signs such as © count only in their emoji form.
_EMOJI = (
    r"(?:(?:\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f|[❤☺✔✈☀★]|[\d#*]\ufe0f?\u20e3)"
    r"(?:[\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]|\u200d\p{Extended_Pictographic})*)"
)
_EMOJI_RUN = regex.compile(rf" ?{_EMOJI}(?: ?{_EMOJI})*")
# In a script without spaces, the text runs on into a link or an address, and out of it.
_LETTER = rf"[\w--[{UNSPACED}]]"
_IN_LINK = rf"(?:[\S--[{UNSPACED}\u3000-\u303f\uff00-\uffef]]|(?<=[/=])[{UNSPACED}]+)"
_VERBATIM = regex.compile(
    r"\{+[^{}\s]*\}+"
    rf"|(?<!{_LETTER})(?:https?://|www\.){_IN_LINK}+(?<=[\w/])"
    rf"|(?={_LETTER})(?<!{_LETTER})[{_LETTER}.+\-]{{1,64}}@[{_LETTER}\-]+\.[{_LETTER}.\-]*{_LETTER}",
    regex.V1,
)
_CLITIC = r"(?:['’](?:s|re|ve|ll|d|m)|n['’]t)(?!['’\w])"
_TOKENIZED = re.compile(rf" [,.](?!\S)|(?<=\w) {_CLITIC}")
_LOOSE_SPACE = re.compile(rf' (?=[,.;:!?%)\]]"?(?!\S)|{_CLITIC})|(?<=[(\[]) |(?<=[$£€]) (?=\d)')
_LOOSE_QUOTES = re.compile(r"""(?<!\S)(``|") (.+?) (''|")(?!\S)""")


class PlainSentence(NamedTuple):
    """Translators stop at an emoji, drop a bullet, and take a word in capitals for a name."""

    text: str
    opening: str  # a bullet and emoji
    closing: str  # all the other emoji
    in_capitals: bool

    @classmethod
    def of(cls, sentence: str, size: Callable[[str], int]) -> "PlainSentence":
        """`size` counts a text's pieces, which tells the usual case of a word."""
        start = bullet.end() if (bullet := BULLET.match(sentence)) else 0
        if emoji := _EMOJI_RUN.match(sentence, start):
            start = emoji.end()
        text = sentence[start:].lstrip()
        opening = sentence[: len(sentence) - len(text)]
        closing = "".join(each.strip() for each in _EMOJI_RUN.findall(text))
        text = " ".join(_EMOJI_RUN.sub(_space_for, text).split())
        plain = _VERBATIM.sub("", text)
        in_capitals = plain.isupper() and sum(map(str.isupper, plain)) > len(plain) / 3
        if in_capitals:
            text = _capitalized(_outside_verbatim(partial(_in_usual_case, size=size), text))
        return cls(text, opening, closing, in_capitals)

    def restored(self, translation: str, lang: str) -> str:
        if self.in_capitals:
            translation = _outside_verbatim(str.upper, translation)
        space = " " if self.closing and translation and not is_unspaced(lang) else ""
        return f"{self.opening}{translation}{space}{self.closing}".strip()


def as_prose(sentence: str) -> str:
    """Corpora and T5 write "the town 's bridge is shut .", but translators know only prose."""
    sentence = re.sub("(?i)-rrb-", ")", re.sub("(?i)-lrb-", "(", sentence))  # the Penn Treebank's
    if _TOKENIZED.search(sentence):
        sentence = _LOOSE_SPACE.sub("", _LOOSE_QUOTES.sub(r'"\2"', sentence))
    return sentence if _VERBATIM.match(sentence) else _capitalized(sentence)


def verbatim_parts(sentence: str) -> list[str]:
    """Placeholders, links and addresses, which no translation may change."""
    return _VERBATIM.findall(sentence)


def stand_ins(parts: list[str], sentence: str) -> dict[str, str]:
    """For each part, a name that a model will copy and that the sentence does not have."""
    names = (f"XQ{letter}" for letter in ascii_uppercase if f"XQ{letter}" not in sentence)
    return dict(zip(sorted(set(parts), key=lambda part: (-len(part), part)), names, strict=False))


def _space_for(run: "regex.Match[str]") -> str:
    return " " if run.string[run.end() : run.end() + 1].isalnum() else ""


def _in_usual_case(text: str, size: Callable[[str], int]) -> str:
    """A tokenizer has whole pieces for the forms that are common: "bridge", "Monday" and "NATO"."""

    def usual(word: "regex.Match[str]") -> str:
        forms = word[0].lower(), word[0].capitalize(), word[0]
        return word[0] if word[0] == "I" else min(forms, key=lambda form: size(f"a {form}"))

    return regex.sub(r"[\pL\pM]+(?:['’]\pL+)?", usual, text)


def _capitalized(text: str) -> str:
    return regex.sub(r"^[\p{Pi}\"(¿¡]*\p{Ll}(?!\p{Lu})", lambda start: start[0].upper(), text)


def _outside_verbatim(change: Callable[[str], str], text: str) -> str:
    parts = regex.split(f"({_VERBATIM.pattern})", text, flags=regex.V1)
    return "".join(part if number % 2 else change(part) for number, part in enumerate(parts))
