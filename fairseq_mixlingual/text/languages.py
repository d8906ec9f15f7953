"""Language codes in their usual spellings: ja, jpn, jpn_Jpan, ja_XX, zh-Hans.

langcodes takes longer to import than a small file takes to score, so it is loaded only for a
question that a two-letter code does not answer by itself.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from fairseq_mixlingual.errors import InputError

if TYPE_CHECKING:
    from langcodes import Language

# People name the sides of a corpus so, and do not mean Logudorese or Central Tagbanwa.
_PRIVATE = ("src", "tgt", "trg", "und")
_RENAMED = ("bh", "in", "iw", "ji", "jw", "mo", "sh", "tl", "tw")
# Codes that translation models use for one another, though the standard keeps them apart.
_ALIASES = {"fuv": "ff", "nb": "no", "ns": "nso", "pbt": "ps", "quy": "qu"}
_PLAIN = re.compile(r"([a-z]{2})(_[a-z]{4})?(_[a-z]{2})?")


@cache
def base_language(code: str) -> str:
    """The language alone, by its shortest code. A private code, such as l1, stands for itself."""
    folded = fold_code(code)
    language = folded.partition("_")[0]
    if language in _RENAMED or not _PLAIN.fullmatch(folded):
        parsed = _parse(folded) or _parse(language)
        language = (parsed and parsed.prefer_macrolanguage().language) or language
    return _ALIASES.get(language, language)


def is_chinese(code: str) -> bool:
    """Whether the code is that of Mandarin, Cantonese, Wu or Literary Chinese."""
    return base_language(code) in ("zh", "yue", "wuu", "lzh")


def named_script(code: str) -> str | None:
    """The script that the code spells out, such as Latn for hi_Latn."""
    subtags = fold_code(code).split("_")[1:]
    return next((tag.title() for tag in subtags if re.fullmatch("[a-z]{4}", tag)), None)


def usual_script(language: str) -> str | None:
    """By Unicode's CLDR, such as Cyrl for ru. A private or an unknown code has none."""
    from langcodes.data_dicts import LIKELY_SUBTAGS

    is_known = language in LIKELY_SUBTAGS and language not in _PRIVATE
    return named_script(LIKELY_SUBTAGS[language]) if is_known else None


def fold_code(code: str) -> str:
    """The code without the differences that never matter: letter case, and hyphen or underscore."""
    return code.lower().replace("-", "_")


def match_language(code: str, known: Iterable[str]) -> str | None:
    """The one of `known` that `code` spells, or None. Another script is another language."""
    known = list(dict.fromkeys(known))
    if code in known:
        return code
    # Some models have both pt_BR and pt_br. The first is the standard's spelling.
    standard = {fold_code(other): other for other in sorted(known, reverse=True)}
    known = [other for other in known if other == standard[fold_code(other)]]
    best = [other for other in known if fold_code(other) == fold_code(code)]
    if not best:
        fits = {other: fit for other in known if (fit := _fit(code, other))}
        best = [other for other, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise InputError(f"language {code!r} could be {' or '.join(best)}; name one of them")
    return best[0] if best else None


@cache
def english_name(code: str) -> str:
    """The language's name without its script or region, or the code itself if it has none."""
    parsed = _parse(base_language(code))
    if parsed is None or not parsed.is_valid():
        return code
    return re.sub(r" \(.*\)", "", parsed.language_name("en"))


def code_of(name: str) -> str:
    """From a language's English name. One that is not known stands for itself."""
    import langcodes

    try:
        return str(langcodes.find(name.replace("_", " "), "en"))
    except LookupError:
        return name


def is_one_language(code: str) -> bool:
    """Whether the code names a language, rather than a family such as gmq, or nothing."""
    name = english_name(code)
    return name != code and not name.endswith("languages")


def _fit(code: str, other: str) -> tuple[bool, ...] | None:
    """How well two codes agree, as a value to sort by. None if they name different things."""
    if base_language(code) != base_language(other):
        return None
    asked, known = _parse(fold_code(code)), _parse(fold_code(other))
    if asked is None or known is None or _extras(asked) != _extras(known):
        return None
    same_script = _script(asked) == _script(known)
    # A bare code leaves the script open, except that zh is understood to be simplified.
    if not same_script and (asked.script or _region(asked) or base_language(code) == "zh"):
        return None
    same_region = _region(asked) == _region(known)
    same_spelling = asked.language == known.language
    # Beside cmn_Hans, a bare cmn is what was left over: text in any script.
    return same_script, same_region, not _region(known), same_spelling, bool(known.script)


def _script(language: "Language") -> str | None:
    script = language.script or (
        language.update_dict({"language": base_language(str(language))}).maximize().script
    )
    return "Kore" if script == "Hang" else script  # NLLB's name for how Korean is written


def _region(language: "Language") -> str | None:
    return None if language.territory == "XX" else language.territory  # mBART's "anywhere"


def _extras(language: "Language") -> tuple[object, ...]:
    """What sets en_simple apart from en."""
    return language.extlangs, language.variants, language.extensions, language.private


@cache
def _parse(folded: str) -> "Language | None":
    from langcodes import Language

    if folded.partition("_")[0] in _PRIVATE:
        return None
    try:
        return Language.get(folded)
    except ValueError:
        return None
