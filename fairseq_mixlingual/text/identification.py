"""Which language a text is in. Every such question is decided here, by py3langid and the script."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import regex

from fairseq_mixlingual.text.languages import base_language, is_chinese, named_script
from fairseq_mixlingual.text.scripts import fits_language

# By how many nats another language must lead. At SURE, about one sentence or title in a thousand
# is taken for another language.
SURE = 3.5
LIKELY = -math.log(0.2)
# In a short text, a rare language leads by chance more often than it is meant.
WIDESPREAD = ("ar", "de", "en", "es", "fr", "hi", "it", "ja", "ko", "nl", "pl", "pt", "ru", "zh")
WIDESPREAD_BONUS = 2.0
SAMPLE_PARTS, PART_CHARACTERS = 4, 250
_HARD_TO_TELL = ("ar ary arz", "bs hr sr", "en pcm", "id ms", "nn no", "uz uzs")
_NO_LANGUAGE = "zxx"
_NAME = regex.compile(r"(?<=[\w,]) \p{Lu}\p{Ll}[\w-]*")


def identify(text: str, among: Iterable[str] = ()) -> str:
    """The likeliest language, or the likeliest one of `among`, as it is spelled there."""
    found = _log_probabilities(_sample(text))

    def weight(lang: str) -> tuple[bool, float]:
        bonus = WIDESPREAD_BONUS if _label(lang) in WIDESPREAD else 0
        return fits_language(text[:1000], lang) is not False, found.get(_label(lang), -SURE) + bonus

    languages = (
        list(among) or sorted(found.keys() - {_NO_LANGUAGE}, key=lambda lang: -found[lang])[:8]
    )
    return max(languages, key=weight)


def other_language(text: str, lang: str, lead: float = SURE) -> str | None:
    """The language that the text is in, if that is surely not `lang`. When in doubt, it is None."""
    sample = _sample(text)
    fits = fits_language(sample, lang)
    if fits is False:
        return identify(text)
    is_romanized = named_script(lang) == "Latn" and not fits_language("a", base_language(lang))
    if not any(map(str.isalpha, sample)) or is_romanized or not is_identifiable(lang):
        return None
    if fits and not fits_language("a", lang):  # other scripts borrow Latin names and terms freely
        sample = regex.sub(r"\p{Latin}+", "", sample)
    if _lead_over(lang, sample) <= lead:
        return None
    without_names = _NAME.sub("", sample)  # a few foreign names outweigh a short sentence
    if len(without_names.split()) >= 3 and _lead_over(lang, without_names) <= lead:
        return None
    return identify(sample)


def is_rather_in(texts: Sequence[str], named: str, other: str) -> bool:
    """Whether the texts, taken together, are surely in `other` and not in the language `named`."""
    step = max(1, len(texts) // 100)
    sample = " ".join(text[:200] for text in texts[::step])
    if fits_language(sample, named) is False:
        return fits_language(sample, other) is True
    return _label(other) != _label(named) and other_language(sample, named) == _label(other)


def wrong_language(texts: Sequence[str], lang: str) -> set[int] | None:
    """The indices of the texts that are likely in another language. None if nothing can tell."""
    if not is_identifiable(lang) and fits_language("a", lang) is None:
        return None
    return {index for index, text in enumerate(texts) if other_language(text, lang, LIKELY)}


def confidence(text: str, lang: str) -> float:
    """1 if `lang` is the likeliest language, and otherwise its probability."""
    found = _log_probabilities(text)
    own = found[_label(lang)]
    return 1.0 if own == max(found.values()) else math.exp(own)


def is_identifiable(lang: str) -> bool:
    return _label(lang) in _log_probabilities("a")


def identifier() -> str:
    """For the signature of a score."""
    from importlib.metadata import version

    return f"py3langid-{version('py3langid')}"


def _lead_over(lang: str, text: str) -> float:
    """By how many nats the likeliest language leads this one."""
    found = _log_probabilities(text)
    kin = next((each.split() for each in _HARD_TO_TELL if _label(lang) in each.split()), [])
    own = max(found.get(each, -math.inf) for each in [_label(lang), *kin])
    return max(value for label, value in found.items() if label != _NO_LANGUAGE) - own


@cache
def _label(lang: str) -> str:
    return "zh" if is_chinese(lang) else base_language(lang)


def _sample(text: str) -> str:
    """Parts from all over a long text, whose cover page may be in another language."""
    if len(text) <= SAMPLE_PARTS * PART_CHARACTERS:
        return text
    step = len(text) // SAMPLE_PARTS
    return " ".join(text[n * step : n * step + PART_CHARACTERS - 1] for n in range(SAMPLE_PARTS))


@lru_cache(256)
def _log_probabilities(text: str) -> dict[str, float]:
    import py3langid  # its model takes most of a second to load

    ranking = py3langid.rank(text)
    # Naive Bayes is far too sure of itself; this is the temperature that py3langid itself uses.
    temperature = max(1, len(text.encode(errors="replace"))) ** 0.5
    shares: dict[str, float] = {}
    for label, score in ranking:
        share = math.exp(max((score - ranking[0][1]) / temperature, -700))
        shares[_label(label)] = shares.get(_label(label), 0) + share
    total = sum(shares.values())
    return {label: math.log(share / total) for label, share in shares.items()}
