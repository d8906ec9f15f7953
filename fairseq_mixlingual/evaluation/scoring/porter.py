"""Porter's stemmer (1980), in the variant that ROUGE-1.5.5 uses.

The published step 4 removes one suffix. ROUGE-1.5.5 removes up to three, so that "accidental"
meets "accident" at "accid". No library stemmer does that, so none gives ROUGE's numbers.
"""

import re

# fmt: off
_STEP_2 = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize", "bli": "ble",
    "alli": "al", "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate",
    "ator": "ate", "alism": "al", "iveness": "ive", "fulness": "ful", "ousness": "ous",
    "aliti": "al", "iviti": "ive", "biliti": "ble", "logi": "log",
}
_STEP_3 = {
    "icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": "",
}
_STEP_4 = [
    {"al": "", "ance": "", "ence": "", "er": "", "ic": "", "able": "", "ible": "", "ant": "",
     "ement": "", "ou": "", "ism": "", "ate": "", "iti": "", "ous": "", "ive": "", "ize": ""},
    {"ment": ""},
    {"ent": "", "ion": ""},
]
# fmt: on

# Each rule: the suffixes from the longest, what replaces them, and the least measure of the stem.
_RULES = [
    (tuple(sorted(table, key=len, reverse=True)), table, least)
    for tables, least in [([_STEP_2, _STEP_3], 1), (_STEP_4, 2)]
    for table in tables
]
_SHORT_SYLLABLE = re.compile("[^aeiou][^aeiouy]*[aeiouy][^aeiouwxy]")


def porter_stem(word: str) -> str:
    """The stem of a lower-case word."""
    word = _without_inflection(word)
    for suffixes, replacements, least in _RULES:
        if word.endswith(suffixes):
            suffix = next(filter(word.endswith, suffixes))
            stem = word.removesuffix(suffix)
            if _measure(stem) >= least and (suffix != "ion" or stem.endswith(("s", "t"))):
                word = stem + replacements[suffix]
    if word.endswith("e") and _measure(word[:-1]) and not _SHORT_SYLLABLE.fullmatch(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _without_inflection(word: str) -> str:
    """Step 1: plurals, -ed, -ing and a final y."""
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if word.endswith("eed"):
        word = word[:-1] if _measure(word[:-3]) else word
    elif word.endswith(("ed", "ing")) and "v" in _shape(verb := re.sub("(ed|ing)$", "", word)):
        word = verb
        if word.endswith(("at", "bl", "iz")) or _SHORT_SYLLABLE.fullmatch(word):
            word += "e"
        elif re.search(r"([^aeiouylsz])\1$", word):
            word = word[:-1]
    return word[:-1] + "i" if word.endswith("y") and "v" in _shape(word[:-1]) else word


def _shape(stem: str) -> str:
    """Consonants as "c" and vowels as "v". A y is a vowel after a consonant."""
    shape = ""
    for letter in stem:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _measure(stem: str) -> int:
    return _shape(stem).count("vc")
