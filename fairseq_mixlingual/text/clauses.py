"""The places inside a sentence at which a clause may end."""

import regex

from fairseq_mixlingual.text.languages import base_language

# Words that open a clause without which the sentence is still whole.
_CONJUNCTIONS = {
    "de": "aber bevor da denn nachdem obwohl sodass sowie und weil wobei während",
    "en": "after although and as because before but despite since so though unless until when "
    "whereas which while",
    "es": "aunque cuando después mientras pero porque y",
    "fr": "alors après car et lorsque mais parce puis puisque tandis",
    "it": "dopo e ma mentre perché quando",
    "nl": "en hoewel maar nadat omdat terwijl",
    "pt": "depois e embora enquanto mas porque quando",
    "ro": "dar deoarece deși după iar și şi",
    "ru": "а и когда но после потому хотя",
}
_MARKS = ",;:，；：،؛"
_MARK = regex.compile(r"[,;:،؛](?=\s)|[，；：]|\s[–—-](?=\s)")


def opens_clause(text: str, lang: str) -> bool:
    """Whether a sentence may end before this text: a mark, or a space and a conjunction."""
    word = text.strip().lower()
    if not word:
        return False
    return word[0] in f"{_MARKS}–—(（" or word in _conjunctions(lang)


def clause_ends(sentence: str, lang: str) -> list[int]:
    """The places after each mark between clauses and before each conjunction, in order."""
    ends = {mark.end() for mark in _MARK.finditer(sentence)}
    for word in regex.finditer(r"(?<=\w) (\w+)(?= )", sentence):
        if word[1] in _conjunctions(lang):
            ends.add(word.start())
    return sorted(end for end in ends if sentence[end:].strip())


def split_in_two(sentence: str, lang: str) -> tuple[str, str]:
    """Near the middle: at a mark if there is one, or else at a conjunction or a space."""
    middle, reach = len(sentence) // 2, len(sentence) // 3
    clauses = clause_ends(sentence, lang)
    marks = [end for end in clauses if not sentence[end - 1].isalnum()]
    spaces = [space.start() for space in regex.finditer(" ", sentence)]
    for places in (marks, clauses, spaces, [middle]):
        if near := [place for place in places if abs(place - middle) <= reach]:
            cut = min(near, key=lambda place: abs(place - middle))
            break
    return sentence[:cut].strip(), sentence[cut:].strip()


def _conjunctions(lang: str) -> list[str]:
    return _CONJUNCTIONS.get(base_language(lang), "").split()
