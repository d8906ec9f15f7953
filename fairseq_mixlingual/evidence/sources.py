"""A text's sentences with their places, and those among them that share a claim's words."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from fairseq_mixlingual.evidence.evidence import Source
from fairseq_mixlingual.text.clauses import split_in_two
from fairseq_mixlingual.text.layout import unwrap
from fairseq_mixlingual.text.sentences import split_sentences
from fairseq_mixlingual.text.words import split_words

MOST_SOURCES = 3
LONGEST_SOURCE = 500  # characters; speech without punctuation is cut into such parts
LEAST_GAIN = 0.06  # of a claim's weight, which a further source must add
STEM = 6  # letters

Term = str | tuple[str, str]


class SourceText:
    def __init__(self, text: str, lang: str) -> None:
        self.text, self.lang = text, lang
        self.sentences = list(_located(text, lang))

    def sharing_words(self, claim: str) -> list[int]:
        """The sentences that cover most of the claim's words and word pairs, by their rarity."""
        holders, count = self._holders, len(self.sentences)
        weights = {
            term: math.log((count + 1) / (len(holders.get(term, ())) + 0.5))
            for term in self._terms(claim)
            if term in holders or isinstance(term, str)
        }
        names = (word for word in claim.split()[1:] if not word.islower())  # and numbers
        telling = set(self._terms(" ".join(names)))
        least, chosen = LEAST_GAIN * sum(weights.values()), list[int]()
        while len(chosen) < MOST_SOURCES:
            gains: Counter[int] = Counter()
            for term, weight in weights.items():
                gains.update(dict.fromkeys(holders.get(term, ()), weight))
            # One ordinary word in common is chance, except for the best source.
            shared = Counter(index for term in weights for index in holders.get(term, ()))
            shared.update(
                index for term in telling & weights.keys() for index in holders.get(term, ())
            )
            fitting = (index for index in sorted(gains) if shared[index] > 1 or not chosen)
            best = max(fitting, key=gains.__getitem__, default=None)
            if best is None or gains[best] < least:
                break
            chosen.append(best)
            for term in self._terms(self.sentences[best].text):
                weights.pop(term, None)
        return chosen

    @cached_property
    def _holders(self) -> dict[Term, list[int]]:
        holders = defaultdict(list)
        for index, sentence in enumerate(self.sentences):
            for term in self._terms(sentence.text):
                holders[term].append(index)
        return dict(holders)

    def _terms(self, text: str) -> list[Term]:
        stems = [word[:STEM] for word in split_words(text, self.lang)]
        return list(dict.fromkeys([*stems, *pairwise(stems)]))


def _located(text: str, lang: str) -> Iterator[Source]:
    """Splitting changes only the spaces, so counting the other characters finds each sentence."""
    end = 0
    for whole in split_sentences(unwrap(text), lang):
        for sentence in _short_parts(whole, lang):
            start = text.index(sentence[0], end)
            if text.startswith(sentence, start):
                end = start + len(sentence)
            else:
                end = start
                for character in "".join(sentence.split()):
                    end = text.index(character, end) + 1
            if any(map(str.isalnum, sentence)):
                yield Source(text[start:end], start, end)


def _short_parts(sentence: str, lang: str) -> Iterator[str]:
    if len(sentence) <= LONGEST_SOURCE:
        yield sentence
        return
    for half in filter(None, split_in_two(sentence, lang)):
        yield from _short_parts(half, lang)
