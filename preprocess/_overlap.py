"""Recognising an English article in a copy that was tokenised, lower-cased or cut."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

# Tokenisers write "(" as -LRB-, and "£" or "½" in ASCII; only the letters can be relied on.
_NOT_LETTERS = re.compile(r"-[lr][rsc]b-|&[a-z]+;|[^a-z]")
# Starting at a common pair of letters, two copies pick the same passages wherever they begin.
_PASSAGE = re.compile(r"th(?=(.{30}))")


def letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())


class ArticleSet:
    """Holds an article if half of it is in one of the set's, or half of one of those is in it."""

    def __init__(self, articles: Iterable[str]) -> None:
        self._sizes: list[int] = []
        self._owners: dict[str, list[int]] = defaultdict(list)
        for index, article in enumerate(articles):
            passages = _passages(article)
            self._sizes.append(len(passages))
            for passage in passages:
                self._owners[passage].append(index)

    def __contains__(self, article: str) -> bool:
        passages = _passages(article)
        shared = Counter(index for passage in passages for index in self._owners.get(passage, ()))
        return any(
            count >= min(len(passages), self._sizes[index]) / 2 for index, count in shared.items()
        )


def _passages(article: str) -> set[str]:
    text = letters(article)
    return set(_PASSAGE.findall(text)) or {text} - {""}
