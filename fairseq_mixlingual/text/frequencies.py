"""How common a language's words are."""

from collections.abc import Mapping

from fairseq_mixlingual.text.languages import base_language


def word_frequencies(lang: str) -> Mapping[str, float]:
    """Each word in lower case, with its share of all words. Empty if wordfreq has no such list."""
    import wordfreq  # few texts need it, and it slows a start

    language = base_language(lang)
    return (
        wordfreq.get_frequency_dict(language) if language in wordfreq.available_languages() else {}
    )
