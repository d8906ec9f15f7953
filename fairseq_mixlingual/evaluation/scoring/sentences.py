"""Where sentences end, in tokenised and in natural text."""

from itertools import pairwise

import regex

_CLOSERS = r"""["'”’»)\]」』）]*"""
_NATURAL_END = regex.compile(
    rf"(?<=[^\s.!?])[.!?]+{_CLOSERS}(?=\s+(?P<next>\S))"
    rf"|[。！？؟۔।॥።։။។]+{_CLOSERS}"  # marks that are never part of a word
)
_DETACHED_STOP = regex.compile(r"(?<!\.) \.(?!\S| \.)")
_FILES2ROUGE_STOP = regex.compile(r" \.")
# Matched backwards from a full stop: initials, "U.S", a German ordinal, titles and the like.
_ABBREVIATION = regex.compile(
    r"(?r)(?<![\w'’])(?:\p{Lu}|\pL{1,2}\.\pL|(?:[Aa]m|[Dd]e[mnr]|[vz]um|vom) \d\d?|(?i:"
    r"mr|mrs|ms|dr|prof|st|mt|gov|sen|rep|gen|lt|col|sgt|capt|rev|jr|sr|vs|v|fig|eq|al|cf|approx"
    r"|jan|feb|aug|sept|oct|nov|dec|nr|bzw|ca|mme))"
)


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, each with its closing mark. A line break always ends one."""
    sentences = (
        line[start:end].strip()
        for line in text.split("\n")
        for start, end in pairwise([0, *_ends(line), len(line)])
    )
    return [sentence for sentence in sentences if sentence]


def _ends(line: str) -> list[int]:
    # Where nothing is capitalised, only a closing full stop tells prose from a tokenised headline.
    uncased = line.islower() and regex.search(r"\w[.!?]\s*$", line) is not None
    natural = [mark.end() for mark in _NATURAL_END.finditer(line) if _is_end(mark, uncased)]
    detached = [stop.end() for stop in _DETACHED_STOP.finditer(line)]
    if len(natural) > len(detached):
        return sorted(natural + detached)
    return [stop.end() for stop in _FILES2ROUGE_STOP.finditer(line)]


def _is_end(mark: regex.Match[str], uncased: bool) -> bool:
    if mark["next"] is None:
        return True
    if mark["next"].islower() and not uncased:
        return False
    return mark[0] != "." or not _ABBREVIATION.match(mark.string, 0, mark.start())
