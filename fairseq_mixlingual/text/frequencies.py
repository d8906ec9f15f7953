"""How common a language's words are."""

from collections.abc import Mapping

from fairseq_mixlingual.errors import import_extra
from fairseq_mixlingual.text.languages import base_language


def word_frequencies(lang: str) -> Mapping[str, float]:
    """Each word in lower case, with its share of all words. Empty if wordfreq has no such list."""
    wordfreq, language = import_extra("wordfreq", "pretrained"), base_language(lang)
    return (
        wordfreq.get_frequency_dict(language) if language in wordfreq.available_languages() else {}
    )
