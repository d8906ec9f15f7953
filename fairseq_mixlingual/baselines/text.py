"""Articles as sentences, and back."""

from collections.abc import Iterable

from fairseq_mixlingual.readers.sentences import split_sentences
from fairseq_mixlingual.scoring import sentences as summary_sentences
from fairseq_mixlingual.scoring.tokenizers import base_language


def sentences_of(text: str, lang: str) -> list[str]:
    """Sentences with single spaces and no kind of line break in them."""
    text = " ".join(text.split())
    language = base_language(lang)
    if text.islower() and language not in ("zh", "ja"):  # no capital shows where one begins
        return summary_sentences.split_sentences(text)
    return split_sentences(text, language)


def joined(sentences: Iterable[str], lang: str) -> str:
    text = ""
    for sentence in filter(None, sentences):
        closed = base_language(lang) in ("zh", "ja") and not text[-1:].isascii()
        text += sentence if closed or not text else f" {sentence}"
    return text
