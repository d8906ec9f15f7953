"""The rows of Table 1 in Xu et al. (2020), with words for tokens and scripted draws."""

from types import SimpleNamespace

import numpy as np
import pytest

from fairseq_mixlingual.objectives.table import OBJECTIVES, Text

ENGLISH = "France beats Morocco in an exhibition match ."
CHINESE = "法国 队 在 一场 表演赛 中 击败 摩洛哥 队 。"
ARTICLE = "World champion France overcame a stuttering start to beat Morocco 1-0 ."
WORDS = ["</s>", "<M>", "<X>", "<Y>", *f"{ENGLISH} {CHINESE} {ARTICLE}".split()]
VOCABULARY = SimpleNamespace(eos=0, mask=1, sentinels=np.array([2, 3]))


class Draws:
    """Each call of `random` is 0 at the next list of places, and 1 elsewhere."""

    def __init__(self, *places, side=0):
        self.places, self.side = iter(places), side

    def random(self, length):
        return np.where(np.isin(np.arange(length), next(self.places)), 0.0, 1.0)

    def uniform(self, low, high, length):
        return np.zeros(length)

    def integers(self, high):
        return self.side


def text(words):
    lang = "zh" if words == CHINESE else "en"
    return Text(np.array([WORDS.index(word) for word in words.split()]), lang)


@pytest.mark.parametrize(
    ("name", "sides", "draws", "source", "target", "lang"),
    [
        ("mlm", (ENGLISH, ENGLISH), Draws([1, 4]),
         "France <X> Morocco in <Y> exhibition match .", "<X> beats <Y> an", "en"),
        ("dae", (ENGLISH, ENGLISH), Draws([0, 1, 2, 3, 4, 5, 7], [2, 4]),
         "France beats <M> in <M> exhibition .", ENGLISH, "en"),
        ("ms", (ARTICLE, ENGLISH), Draws(), ARTICLE, ENGLISH, "en"),
        ("cmlm", (ENGLISH, CHINESE), Draws([1, 4], side=0),
         f"France <X> Morocco in <Y> exhibition match . </s> {CHINESE}", "<X> beats <Y> an", "en"),
        ("cmlm", (ENGLISH, CHINESE), Draws([0, 6], side=1),
         f"{ENGLISH} </s> <X> 队 在 一场 表演赛 中 <Y> 摩洛哥 队 。", "<X> 法国 <Y> 击败", "zh"),
        ("mt", (ENGLISH, CHINESE), Draws(), ENGLISH, CHINESE, "zh"),
    ],
)  # fmt: skip
def test_row(name, sides, draws, source, target, lang):
    example = OBJECTIVES[name](VOCABULARY).example(*map(text, sides), draws)

    assert " ".join(WORDS[i] for i in example.source) == source
    assert " ".join(WORDS[i] for i in example.target.tokens) == target
    assert example.lang == lang
