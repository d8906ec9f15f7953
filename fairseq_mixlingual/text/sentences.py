"""Splitting running text into sentences, by rule."""

from collections.abc import Iterable

import regex

from fairseq_mixlingual.text.languages import base_language

# Words whose full stop rarely ends a sentence. Initials and forms like "e.g." need no entry.
_EVERYWHERE = "al approx ca cf dr eq eqs fig figs jr mr mrs ms pp prof sr st vol vols vs"
_ABBREVIATIONS = {
    "en": "capt co col corp ft gen gov inc lt ltd messrs mt rep rev sen sgt viz",
    "de": "abb bd bspw bzw evtl geb gest ggf hl inkl mio mrd nr sog vgl",
    "es": "dra pág sra srta ud uds",
    "fr": "av env mlle mm mme ste",
}
_END = regex.compile(
    r"[。！？।؟][。！？]*[\p{Pe}\p{Pf}]*"  # these need no space after them
    r"|(?<=\p{Han})[!?]+[\p{Pe}\p{Pf}]*(?=\p{Han})"
    r"""|(?<![.!?])(?P<stop>[.!?]+)[\p{Pe}\p{Pf}\p{Pi}"']*(?: »)?"""
    r"""(?=\s+[\p{Ps}\p{Pi}"'¿¡]* ?[\p{Lu}\p{Lo}])"""
)
_LIST_NUMBER = regex.compile(r"\s*\d{1,2}")
_LAST_WORD = regex.compile(r"(?r)[\w.]*")
_INITIALS = regex.compile(r"(?:\p{L}{1,2}\.)*\p{L}")


def split_sentences(text: str, lang: str) -> list[str]:
    """The sentences of `text`, stripped and in order. A line break always ends one."""
    lang = base_language(lang)
    sentences = []
    for paragraph in text.split("\n"):
        start = 0
        for end in _END.finditer(paragraph):
            if end["stop"] == "." and (
                _LIST_NUMBER.fullmatch(paragraph, start, end.start())
                or _is_abbreviation(paragraph, end.start(), lang)
            ):
                continue
            stop = end.end()
            if paragraph.startswith('"', stop) and paragraph.count('"', 0, stop) % 2:
                stop += 1  # a straight quote that closes
            sentences.append(paragraph[start:stop].strip())
            start = stop
        sentences.append(paragraph[start:].strip())
    return [sentence for sentence in sentences if sentence]


def _is_abbreviation(paragraph: str, stop: int, lang: str) -> bool:
    word = _LAST_WORD.match(paragraph, max(0, stop - 20), stop)[0]
    if lang == "de" and word.isdigit() and len(word) <= 2:  # an ordinal: "am 3. Mai"
        return True
    known = f" {_EVERYWHERE} {_ABBREVIATIONS.get(lang, '')} "
    return bool(word) and (f" {word.lower()} " in known or bool(_INITIALS.fullmatch(word)))


def join_sentences(sentences: Iterable[str], lang: str) -> str:
    """One line. Chinese and Japanese take no space after their own punctuation."""
    unspaced = base_language(lang) in ("zh", "yue", "ja")
    text = ""
    for sentence in filter(None, (" ".join(sentence.split()) for sentence in sentences)):
        text += sentence if not text or (unspaced and not text[-1].isascii()) else f" {sentence}"
    return text
