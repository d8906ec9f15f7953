"""Telling a sentence's translation from a fluent one about something else.

Two signs give it away. A translator that has lost its sentence is unsure of what it writes instead,
and it leaves out the names.
"""

from fairseq_mixlingual.evidence.names import NAME, STEM, plain_letters
from fairseq_mixlingual.pipeline.summary import Problem
from fairseq_mixlingual.pipeline.text_model import Step
from fairseq_mixlingual.text.frequencies import COMMON_WORD, word_frequencies
from fairseq_mixlingual.text.scripts import fits_language

INVENTED = Problem("unrelated", "the translator wrote about something else; name another")
FEWEST_WORDS = 5  # in fewer, one free choice of word makes a model seem unsure
# Times the bound, once a model has invented, since a wider search finds surer inventions.
STRICTER = 0.7
FEWEST_NAMES = 2
AS_FREQUENT = 0.2  # a word's share in one language over that in the other


class InventionCheck:
    """For the translations of one sentence."""

    def __init__(self, sentence: str, step: Step, has_invented: bool = False) -> None:
        self._sentence, self._step, self.has_invented = sentence, step, has_invented

    def finds_one(self, translation: str, mean_log_prob: float | None) -> bool:
        is_invented = self._is_unsure(mean_log_prob) or self._lacks_the_names(translation)
        self.has_invented |= is_invented
        return is_invented

    def _is_unsure(self, mean_log_prob: float | None) -> bool:
        if mean_log_prob is None or (bound := self._step.model.invents_below) is None:
            return False
        if self.has_invented:
            return mean_log_prob < STRICTER * bound
        return mean_log_prob < bound and len(self._sentence.split()) >= FEWEST_WORDS

    def _lacks_the_names(self, translation: str) -> bool:
        """All of them, since a sound translation may well render one in its own way."""
        names, written = set(NAME.findall(self._sentence)), plain_letters(translation)
        if len(names) < FEWEST_NAMES:
            return False
        if any(plain_letters(name)[:STEM] in written for name in names):
            return False
        return sum(map(self._stays_as_it_is, names)) >= FEWEST_NAMES

    def _stays_as_it_is(self, name: str) -> bool:
        """As "Oslo" does in German, unlike "Friday", "Munich" or a word of a headline."""
        _, source_lang, lang = self._step.route
        if not fits_language(name, lang):
            return False
        there, here = word_frequencies(source_lang), word_frequencies(lang)
        share = there.get(name.lower(), 0.0)
        return 0 < share < COMMON_WORD and here.get(name.lower(), 0.0) >= AS_FREQUENT * share
