"""LEAD: the start of the article, in sentences or in words."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import numpy as np
import regex

from fairseq_mixlingual.evaluation.scoring.rouge import Rouge
from fairseq_mixlingual.pipeline.reading import read
from fairseq_mixlingual.text.sentences import join_sentences, split_sentences
from fairseq_mixlingual.text.words import UNSPACED

_WORD = regex.compile(rf"[{UNSPACED}]\pM*|[^\s{UNSPACED}]+")


def lead_sentences(article: str, count: int, lang: str) -> str:
    return join_sentences(split_sentences(read(article), lang)[:count], lang)


def lead_words(article: str, count: int) -> str:
    """Words stand between spaces. In scripts without spaces, each character is one."""
    article = read(article)
    end = max((word.end() for word in islice(_WORD.finditer(article), count)), default=0)
    return " ".join(article[:end].split())


def best_word_count(articles: Sequence[str], references: Sequence[str], rouge: Rouge) -> int:
    """The `count` for `lead_words` with the highest mean ROUGE-1 F on these pairs."""
    wanted = [Counter(rouge.tokenize(text).tokens) for text in references]
    limit = 3 * max(1, *(counts.total() for counts in wanted))
    totals = np.zeros(limit)
    for article, unmatched in zip(articles, wanted, strict=True):
        shared, length = 0, unmatched.total()  # the length of both texts together
        scores = np.zeros(limit)
        for place, word in enumerate(islice(_WORD.finditer(article), limit)):
            for token in rouge.tokenizer.tokens(word[0]):
                length += 1
                shared += unmatched[token] > 0
                unmatched[token] -= 1
            scores[place:] = 2 * shared / max(length, 1)
        totals += scores
    return int(totals.argmax()) + 1
