"""Text as Gigaword's test set has it: in lower case, with # for each digit."""

import re

_ABBREVIATIONS = {"u.s.": "us", "u.n.": "un", "u.k.": "uk"}
_ABBREVIATIONS |= {old.upper(): new.upper() for old, new in _ABBREVIATIONS.items()}
_ABBREVIATIONS |= {"bln": "billion", "mln": "million", "pct": "percent"}
_BRACKETS = {"(": "-lrb-", ")": "-rrb-"}
_ASCII = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": " -- "})
# The Penn Treebank's tokens, near enough. A stop inside a sentence stays with its word.
_TOKEN = re.compile(
    r"""(?x) UNK\b | ``|'' | -- | \w+(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b
    | [\w\#]+ (?: (?: [-&/.] | (?<=\#)[,:](?=\#) | '(?!(?:s|re|ve|ll|d|m)\b) ) [\w\#]+ )*
      (?: \.(?!['\s]*$) )?
    | \S"""
)
_LATIN_GAP = re.compile(r"(?<![a-zK]) | (?![a-zU])")


def english(text: str, cased: bool = False) -> str:
    """A model that was pre-trained on capitals knows few names without them: keep it `cased`."""
    text = re.sub(r"\d", "#", (text if cased else text.lower()).translate(_ASCII))
    text = re.sub(r'(?<![^\s(])"', " `` ", text).replace('"', " '' ")
    text = re.sub(r"(?i)\bu\.[snk]\.(?=\S)", lambda found: found[0].replace(".", ""), text)
    tokens = _TOKEN.findall(re.sub(r"(?i)\b(u)\.([snk])\.?$", r"\1\2", text.strip()))
    return " ".join(_ABBREVIATIONS.get(each) or _BRACKETS.get(each, each) for each in tokens)


def chinese(text: str) -> str:
    """Also without the spaces between words, which only the test set's Chinese has."""
    text = re.sub(r"[\d＃]", "#", text.lower()).replace("<unk>", " UNK ")
    return _LATIN_GAP.sub("", " ".join(text.split()))
