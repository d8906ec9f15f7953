"""Finding a term in a text as whole words, in any script."""

from functools import lru_cache

import regex

from fairseq_mixlingual.text.words import UNSPACED, fold_case

# What a word is made of, where words have edges. Korean puts its particles onto the word before.
_INSIDE = rf"[[\pL\pN\pM]--[{UNSPACED}]]"
_BEFORE_END = rf"[{_INSIDE}--\p{{Hangul}}]"


@lru_cache(1 << 14)
def term_pattern(term: str) -> "regex.Pattern[str]":
    """It matches the term exactly as it is written, but not inside a longer word."""
    start = f"(?<!{_INSIDE})" if regex.match(f"(?V1){_INSIDE}", term[0]) else ""
    end = _BEFORE_END if regex.match(f"(?V1){_BEFORE_END}", term[-1]) else r"\pM"
    return regex.compile(f"(?V1){start}{regex.escape(term)}(?!{end})")


def fold(text: str, lang: str) -> str:
    """Without the differences that a reader overlooks: case, spacing and the kind of apostrophe."""
    return " ".join(fold_case(text, lang).replace("’", "'").split())


def has_term(folded_text: str, folded_term: str) -> bool:
    return folded_term in folded_text and bool(term_pattern(folded_term).search(folded_text))


def runs_together(text: str, term: str) -> bool:
    """Whether the term needs a space before it, so as not to continue the text's last word."""
    return bool(regex.fullmatch(f"(?V1){_INSIDE}{{2}}", text[-1:] + term[:1]))


def names_in(text: str) -> list[str]:
    """The words with a capital, but for those that may have it only to open a sentence."""
    words = dict.fromkeys(regex.findall(r"[\p{Cased}\pM]+", text))
    inside = set(regex.findall(r"(?<=[\p{Ll},] |[#@])\p{Lu}[\p{Cased}\pM]*", text))
    return [word for word in words if word in inside or word.lower() not in words]
