"""The words that an output has left in its source's script, as in 牛肉burger."""

from collections.abc import Sequence

from fairseq_mixlingual.pipeline.sentence_forms import verbatim_parts
from fairseq_mixlingual.text.scripts import fits_language, foreign_letters

SHORTEST = 3  # letters of an alphabet; fewer make a unit or a symbol
RARE = 0.02  # of a corpus's summaries


def untranslated_words(output: str, source_lang: str, lang: str) -> list[str]:
    """Names, acronyms, links and placeholders are none."""
    if not (foreign := foreign_letters(lang)):
        return []
    for part in verbatim_parts(output):
        output = output.replace(part, " ")
    return [
        word
        for word in foreign.findall(output)
        if word == word.lower() and (len(word) >= SHORTEST or not word.islower())
        if fits_language(word, source_lang) and not fits_language(word, lang)
    ]


def translates_every_word(summaries: Sequence[str], source_lang: str, lang: str) -> bool:
    """Whether a corpus does. One on software, for instance, keeps commands as they are."""
    leaving = sum(bool(untranslated_words(each, source_lang, lang)) for each in summaries)
    return leaving <= RARE * len(summaries)
