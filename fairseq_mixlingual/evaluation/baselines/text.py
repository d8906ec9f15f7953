"""Articles as sentences, and back."""

from collections.abc import Iterable

import regex

from fairseq_mixlingual.evaluation.scoring import sentences as summary_sentences
from fairseq_mixlingual.evaluation.scoring.tokenizers import base_language
from fairseq_mixlingual.text.sentences import split_sentences

_CLOSER = r"(?:''?|\)|-rrb-|-RRB-)"
_DETACHED_END = regex.compile(rf"(?<= [.!?](?: {_CLOSER})*) (?!(?:{_CLOSER}|[.!?])(?: |$))")


def sentences_of(text: str, lang: str) -> list[str]:
    """Sentences with single spaces and no kind of line break in them."""
    text = " ".join(text.split())
    sentences = split_sentences(text, base_language(lang))
    if " . " in text:  # it may be tokenised
        return max(sentences, _DETACHED_END.split(text), key=len)
    if text.islower():  # no capital shows where a sentence begins
        return max(sentences, summary_sentences.split_sentences(text), key=len)
    return sentences


def joined(sentences: Iterable[str], lang: str) -> str:
    text = ""
    for sentence in filter(None, sentences):
        closed = base_language(lang) in ("zh", "ja") and not text[-1:].isascii()
        text += sentence if closed or not text else f" {sentence}"
    return text
