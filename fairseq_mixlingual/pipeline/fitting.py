"""Fit: the whole text is read, and limits on length follow the text."""

from fairseq_mixlingual.pipeline.constraints import Constraints
from fairseq_mixlingual.pipeline.text_model import Search, Step
from fairseq_mixlingual.text.words import is_unspaced

# A model's own minimum holds only for a text that is so many times as long. On shorter ones, the
# model would have to copy nearly all, or to invent.
ROOM_TO_CHOOSE = 3
# The published summarizers write at least so many pieces. One that was trained here may write
# headlines, so all that is too short for it is a text of a headline's length.
PUBLISHED_SUMMARY = 30
HEADLINE_WORDS = 6
CHARACTERS_A_WORD = 1.6  # in a language without spaces


def has_nothing_to_shorten(text: str, step: Step, search: Search, min_words: int) -> bool:
    """Whether the text is no longer than the shortest summary that the model would write."""
    model, lang = step.model, step.route.source
    size, settings = model.size(text, lang), model.settings(search)
    if size > search.get("max_len", size):
        return False
    shortest = max(settings.min_len, PUBLISHED_SUMMARY if model.is_published else 0)
    if search.get("min_len") is None and search.get("max_len") is not None:
        shortest = min(shortest, search.get("max_len"))
    return (
        size <= shortest
        or _words(text, lang) <= HEADLINE_WORDS
        or _capacity(text, step) <= min_words
    )


def fitted_search(text: str, step: Step, search: Search) -> Search:
    """Without a minimum that the text cannot fill. One that the user set gives way last."""
    size, least = step.model.size(text, step.route.source), step.model.settings(search).min_len
    needed = least if search.get("min_len") is not None else ROOM_TO_CHOOSE * least
    return search.changed(min_len=1) if least > 1 and size < needed else search


def can_fill(text: str, step: Step, constraints: Constraints) -> bool:
    """Whether the text has enough to say for `min_words`."""
    return constraints.min_words <= _capacity(text, step)


def _words(text: str, lang: str) -> float:
    return len(text) / CHARACTERS_A_WORD if is_unspaced(lang) else len(text.split())


def _capacity(text: str, step: Step) -> float:
    """The length of all that the text says, in the units of the target language."""
    words = _words(text, step.route.source)
    return words * CHARACTERS_A_WORD if is_unspaced(step.route.target) else words
