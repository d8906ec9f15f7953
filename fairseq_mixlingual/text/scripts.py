"""Whether a text is written in the script of a language."""

from functools import cache

import regex

_LANGUAGES = {
    "Latin": "af ca cs cy da de en eo es et eu fi fr ga gl ha hr hu id is it la lt lv ms mt nb nl "
    "nn no pl pt ro sk sl so sq sv sw tl tr vi xh yo zu",
    "Latin Cyrillic": "az bs kk sr uz",
    "Cyrillic": "be bg ky mk mn ru tg uk",
    "Han": "yue zh",
    "Han Hiragana Katakana": "ja",
    "Hangul": "ko",
    "Arabic": "ar fa ps ur",
    "Armenian": "hy",
    "Bengali": "bn",
    "Devanagari": "hi mr ne",
    "Ethiopic": "am ti",
    "Georgian": "ka",
    "Greek": "el",
    "Gujarati": "gu",
    "Hebrew": "he yi",
    "Kannada": "kn",
    "Khmer": "km",
    "Lao": "lo",
    "Malayalam": "ml",
    "Myanmar": "my",
    "Sinhala": "si",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
}
_SCRIPTS = {lang: scripts for scripts, langs in _LANGUAGES.items() for lang in langs.split()}

# Words are counted, not letters. In a script without spaces, a character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(
    rf"(?V1)([\p{{L}}&&[{_UNSPACED}]])"
    rf"|([\p{{L}}--[\p{{Common}}{_UNSPACED}]])[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]*"
)
_LATIN = regex.compile(r"\p{Latin}")


def fits_language(text: str, lang: str) -> bool | None:
    """Whether `text` is in the script of `lang` (a code such as en, zh or zh_TW).

    None if the language is not in the table or the text has no letters. Other scripts borrow
    Latin names and terms freely, so a Latin word weighs a third of any other against them.
    """
    language, *subtags = lang.lower().replace("-", "_").split("_")
    scripts = "Latin" if "latn" in subtags else _SCRIPTS.get(language)
    initials = "".join(single or first for single, first in _WORD.findall(text))
    if scripts is None or not initials:
        return None
    own = len(_letter_of(scripts).findall(initials))
    borrowed = 0 if "Latin" in scripts else len(_LATIN.findall(initials))
    return own >= len(initials) - own - borrowed * 2 / 3


@cache
def _letter_of(scripts: str) -> "regex.Pattern[str]":
    return regex.compile("|".join(rf"\p{{{script}}}" for script in scripts.split()))
