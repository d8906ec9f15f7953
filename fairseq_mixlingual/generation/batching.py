"""Running a model over the texts that a user hands in."""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.mixture.batches import split_into_batches
from fairseq_mixlingual.preparation.coverage import REFUSED_SHARE, unknown_share
from fairseq_mixlingual.text.scripts import fits_language
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

logger = logging.getLogger(__name__)

T = TypeVar("T")
TOKENS_A_ROW = 512  # batches of longer texts have fewer rows


class NotTextError(InputError, TypeError):
    """It is a TypeError too, for programs that catch that."""


def check_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise NotTextError("`texts` is a list of strings; for one text, pass [text]")
    texts = list(texts)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise NotTextError(
                f"texts[{number}] is a {type(text).__name__}; pass strings, and in a data frame "
                "drop or fill the missing values"
            )
    return texts


def encode_texts(
    texts: Iterable[str], vocabulary: Vocabulary, lang: str, room: int
) -> list[Tokens]:
    """Each text's first `room` ids. What the model will miss or misread is counted aloud."""
    texts = check_texts(texts)
    encoded, total = [vocabulary.encode(text, lang) for text in texts], len(texts)
    if cut := sum(len(ids) > room for ids in encoded):
        logger.warning(f"{cut:,} of {total:,} texts are truncated to their first {room} tokens")
    if foreign := sum(fits_language(text[:1000], lang) is False for text in texts):
        logger.warning(f"{foreign:,} of {total:,} texts are read as {lang}, but do not look it")
    if encoded and (share := unknown_share(np.concatenate(encoded), vocabulary)) > REFUSED_SHARE:
        logger.warning(
            f"{share:.0%} of the tokens are unknown to this model, which cannot read them"
        )
    return [ids[:room] for ids in encoded]


def map_in_batches(
    function: Callable[[list[Tokens]], Sequence[T]],
    sources: list[Tokens],
    batch_size: int,
    label: str | None = None,
) -> list[T]:
    """Results in the order of `sources`. With a label, progress is shown."""
    if batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}")
    sizes = np.array([len(source) for source in sources], np.int64)
    longest_first = np.argsort(-sizes, kind="stable")  # so memory runs out at once, or never
    results: dict[int, T] = {}
    with tqdm(desc=label, total=len(sources), unit=" texts", disable=not label) as bar:
        for batch in split_into_batches(
            longest_first, sizes, batch_size * TOKENS_A_ROW, batch_size
        ):
            results.update(zip(batch.tolist(), function([sources[i] for i in batch]), strict=True))
            bar.update(len(batch))
    return [results[index] for index in range(len(sources))]
