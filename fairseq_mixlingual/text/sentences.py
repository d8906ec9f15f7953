"""Running text as sentences, and back. sentencex finds the ends, and a few rules correct it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

import sentencex

from fairseq_mixlingual.text.languages import base_language, is_chinese

# Words whose full stop rarely ends a sentence. Initials and forms like "e.g." need no entry.
_EVERYWHERE = "al approx ca cf dr eq eqs fig figs jr mr mrs ms pp prof sr st v vol vols vs"
_ABBREVIATIONS = {
    "be": "вул ім пл праф",
    "de": "abb bd bspw bzw evtl geb gest ggf hl inkl mio mrd nr sog vgl",
    "en": "assn assoc calif capt co col corp dept excl ft gen gov govt inc incl lt ltd messrs misc "
    "mt rep resp rev sen sgt viz",
    "es": "dra pág sra srta ud uds",
    "fr": "av env mlle mm mme ste",
    "hi": "डॉ प्रो",
    "pl": "im np pl św tzw ul",
    "ru": "акад бул ген гл доц зам им наб напр оз пер пл пос проф просп рис св см тов ул",
    "uk": "вул ім пл пров просп проф св",
}
# These write an ordinal as a number with a full stop: "am 3. Mai".
_DOTTED_ORDINALS = "bs cs da de et fi hr hu is lv nn no sk sl sr tr"
_WINDOW = 4000  # characters: in text without spaces, sentencex takes quadratic time

_BRACKETS = ")]}”’»›）］」』】》〉"
_CLOSERS = _BRACKETS + "“‘«‹\"'"  # these open in some languages, so they close only before a space
_CLOSING = re.compile(rf"[{re.escape(_CLOSERS)}]*(?=\s)(?:\s»(?!\S))?|[{re.escape(_BRACKETS)}]*")
# sentencex keeps a quotation whole, and one stray mark makes it take the wrong part for one.
# It cannot take a lone surrogate either.
_HIDDEN = re.compile(r"""["“”„«»‘’‚'\ud800-\udfff](?<!\w['’](?=\w))""")
_MISSED_END = re.compile(
    r"[.!?។៕།](?:(?<![.!?])[។៕།]*|(?=[)\]]\s+\w)"
    r"|(?:(?<=\b(?:etc|usw|May)\.)|(?<=\b(?:me|no)\.))(?=\s+[A-Z]))"
)
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_STOP_AFTER_A_WORD = re.compile(r"(?<=[^\W\d]{5})\.(?= )")
_PLAIN_STOP = re.compile(r"[\w%)]\.$")
_ENGLISH_STOP = re.compile(r"(?:[a-z]{4}|\d{4})\.$")  # few English abbreviations are so long
_DOTTED_LETTERS = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]")
_TOKENISED_CLOSER = r"(?:''?|\)|-rrb-|-RRB-)"
_TOKENISED_END = re.compile(
    rf" [.!?](?: {_TOKENISED_CLOSER})*(?= (?!(?:{_TOKENISED_CLOSER}|[.!?])(?: |$)))"
)


def split_sentences(text: str, lang: str) -> list[str]:
    """The sentences of natural or tokenised text, stripped. A line break always ends one."""
    language = "zh" if is_chinese(lang) else base_language(lang)
    sentences = []
    for line in text.split("\n"):
        ends = list(_ends(line, language))
        if " . " in line:
            ends = max([end.end() for end in _TOKENISED_END.finditer(line)], ends, key=len)
        sentences += [line[start:end].strip() for start, end in pairwise([0, *ends, len(line)])]
    return list(filter(None, sentences))


def join_sentences(sentences: Iterable[str], lang: str) -> str:
    """One line. Chinese and Japanese take no space after their own punctuation."""
    unspaced = is_chinese(lang) or base_language(lang) == "ja"
    text = ""
    for sentence in filter(None, (" ".join(sentence.split()) for sentence in sentences)):
        text += sentence if not text or (unspaced and not text[-1].isascii()) else f" {sentence}"
    return text


def _ends(line: str, language: str) -> Iterator[int]:
    """Where each sentence but the last one ends."""
    line = line.rstrip()
    marks = {*_proposed_ends(line, language), *(end.end() for end in _MISSED_END.finditer(line))}
    start = quotes = counted = 0
    # Where nothing is capitalised, only a closing full stop tells prose from a headline.
    is_prose = line[-1:] in (".", "!", "?") and (line[-2:-1].isalnum() or not line.islower())
    uncased = is_prose and line.islower()
    starts_small = is_prose and line.lstrip()[:1].islower()
    if starts_small:  # in some languages, sentencex proposes no end before a small letter
        marks.update(stop.end() for stop in _STOP_AFTER_A_WORD.finditer(line))
    for mark in sorted(marks):
        end = closing.end() if (closing := _CLOSING.match(line, mark)) else mark
        if line[end : end + 1] == '"':  # with no space after it, it closes only if one is open
            quotes, counted = quotes + line.count('"', counted, end), end
            end += quotes % 2
        if not start < end < len(line):
            continue
        # A capital starts a sentence, unless the writer, or a model such as T5, leaves it out.
        word = line[max(start, end - 24) : end]
        after_stop = _PLAIN_STOP.search(word) if starts_small else _ENGLISH_STOP.search(word)
        small_may_start = uncased or bool(after_stop and (starts_small or language == "en"))
        if _is_end(line, start, end, language, small_may_start):
            yield end
            start = end


def _proposed_ends(line: str, language: str) -> Iterator[int]:
    start = 0
    while True:
        window = _HIDDEN.sub(" ", line[start : start + _WINDOW])
        place = 0
        for sentence in sentencex.segment(language, window)[:-1]:
            sentence = sentence.strip()
            place = window.index(sentence, place) + len(sentence)
            yield start + place
        if start + _WINDOW >= len(line):
            return
        start += place or _WINDOW // 2


def _is_end(line: str, start: int, end: int, language: str, small_may_start: bool) -> bool:
    tail = line[max(start, end - 24) : end]
    marked = tail.rstrip(_CLOSERS)
    before = marked.rstrip(".!?")
    if before == marked:  # another mark, which ends sentences unless it is a Burmese comma or "of"
        return not marked.endswith(("၊", "၏"))
    if not line[end].isspace():  # as in a file's name, unless the script has no spaces
        return _IDEOGRAPH.match(before[-1:]) is not None and not line[end].isascii()
    if line[end : end + 24].lstrip()[:1].islower() and not small_may_start:
        return False
    if tail != f"{before}." or not before[-1:].strip():
        return True
    word = before.split()[-1].rpartition("-")[2].lstrip("([{„“‘«\"'")
    if word.isdigit() and len(word) <= 2:  # an ordinal, or the number of a list's item
        return language not in _DOTTED_ORDINALS.split() and before.strip() != word
    if len(word) == 1 and word.isalpha() and not word.islower() and word < "\u3040":
        return False  # an initial; from U+3040 on, one character is a word
    if "." in word:
        return not _DOTTED_LETTERS.fullmatch(word)
    return word.lower() not in _abbreviations(language)


@cache
def _abbreviations(language: str) -> frozenset[str]:
    return frozenset(f"{_EVERYWHERE} {_ABBREVIATIONS.get(language, '')}".split())
