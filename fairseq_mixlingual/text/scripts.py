"""Whether a text is written in the script of a language."""

from contextlib import suppress
from functools import cache

import regex

from fairseq_mixlingual.text.languages import base_language, named_script, usual_script
from fairseq_mixlingual.text.words import UNSPACED

# Those that are commonly written in several scripts. English is here to spare loading langcodes.
_SCRIPTS = {
    **dict.fromkeys(("az", "bs", "kk", "sr", "uz"), "Latn Cyrl"),
    **dict.fromkeys(("ks", "ku", "pa", "sd", "tk", "tt", "ug")),
    "en": "Latn",
}
# The script codes that stand for other names than Unicode's.
_MIXED = {"Hans": "Han", "Hant": "Han", "Jpan": "Han Hiragana Katakana", "Kore": "Hangul"}

# Words are counted, not letters. In a script without spaces, a character counts as a word.
_WORD = regex.compile(
    rf"(?V1)([\p{{L}}&&[{UNSPACED}]])"
    rf"|([\p{{L}}--[\p{{Common}}{UNSPACED}]])[[\p{{L}}\p{{M}}]--[{UNSPACED}]]*"
)
_LATIN = regex.compile(r"\p{Latin}")


def fits_language(text: str, lang: str) -> bool | None:
    """Whether `text` is in the script of `lang` (a code such as en, zh_TW or srp_Cyrl).

    None if its script is not known or the text has no letters. Other scripts borrow
    Latin names and terms freely, so a Latin word weighs a third of any other against them.
    """
    scripts = _scripts_of(lang)
    initials = "".join(single or first for single, first in _WORD.findall(text))
    if scripts is None or not initials:
        return None
    own = len(_letter_of(scripts).findall(initials))
    borrowed = 0 if "Latn" in scripts else len(_LATIN.findall(initials))
    return own >= len(initials) - own - borrowed * 2 / 3


@cache
def foreign_letters(lang: str) -> "regex.Pattern[str] | None":
    """It matches a run of letters outside the language's script, if that is known."""
    if (scripts := _scripts_of(lang)) is None:
        return None
    own = "".join(rf"\p{{Script={script}}}" for script in [*scripts.split(), "Common"])
    return regex.compile(rf"(?V1)(?:[\pL--[{own}]]\pM*)+")


@cache
def _scripts_of(lang: str) -> str | None:
    if script := named_script(lang):
        with suppress(regex.error):  # four letters that are no script, as in en_news
            _letter_of(scripts := _MIXED.get(script, script))
            return scripts
    if (language := base_language(lang)) in _SCRIPTS:
        return _SCRIPTS[language]
    script = usual_script(language)
    return script and _MIXED.get(script, script)


@cache
def _letter_of(scripts: str) -> "regex.Pattern[str]":
    return regex.compile("|".join(rf"\p{{Script={script}}}" for script in scripts.split()))
