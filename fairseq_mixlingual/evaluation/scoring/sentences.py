"""What ROUGE takes for a sentence: files2rouge's rule in tokenised text, else the language's."""

import re

from fairseq_mixlingual.text.languages import base_language
from fairseq_mixlingual.text.sentences import split_sentences

_DETACHED_STOP = re.compile(r" (?<!\. )\.(?!\S| \.)")
_DETACHED_MARK = re.compile(r"[.!?](?<= .)")
_ATTACHED_MARK = re.compile(r"[.!?](?<=[^\s.!?].)")


def rouge_sentences(text: str, lang: str) -> list[str]:
    """The sentences of a text, each with its closing mark. A line break always ends one."""
    return [sentence for line in text.split("\n") for sentence in _of_line(line, lang)]


def _of_line(line: str, lang: str) -> list[str]:
    """A line is tokenised unless most of its sentences have their mark attached to a word."""
    detached = len(_DETACHED_STOP.findall(line)) if " ." in line else 0
    if not detached and not (base_language(lang) == "en" and _DETACHED_MARK.search(line)):
        return split_sentences(line, lang)
    if not line.isascii() or len(_ATTACHED_MARK.findall(line.rstrip()[:-1])) > detached:
        sentences = split_sentences(line, lang)
        last_words = (sentence.rsplit(None, 1)[-1] for sentence in sentences[:-1])
        if sum(any(map(str.isalnum, word)) for word in last_words) > detached:
            return sentences
    *closed, rest = line.split(" .")
    return list(filter(None, map(str.strip, [*(f"{each} ." for each in closed), rest])))
