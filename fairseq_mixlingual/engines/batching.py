"""Running a model over the texts that a user hands in."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from fairseq_mixlingual.errors import InputError, WrongTypeError
from fairseq_mixlingual.mixture.batches import split_into_batches
from fairseq_mixlingual.preparation.coverage import REFUSED_SHARE
from fairseq_mixlingual.text.scripts import fits_language
from fairseq_mixlingual.vocabulary.vocabulary import Tokens, Vocabulary

logger = logging.getLogger(__name__)

T = TypeVar("T")
TOKENS_A_ROW = 512  # batches of longer texts have fewer rows


def check_texts(texts: Any) -> list[str]:
    """From a list, a pandas column, a pyarrow array or any other sequence of strings."""
    if isinstance(texts, Mapping) or hasattr(texts, "columns") or hasattr(texts, "column_names"):
        raise WrongTypeError(
            f"`texts` is a {type(texts).__name__}; pass the column that has the texts, as in "
            "table['text']"
        )
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise WrongTypeError("`texts` is a list of strings; for one text, pass [text]")
    texts = texts.to_pylist() if hasattr(texts, "to_pylist") else list(texts)
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise WrongTypeError(
                f"texts[{number}] is a {type(text).__name__}; pass strings, and in a data frame "
                "drop or fill the missing values"
            )
    return texts


def encode_texts(
    texts: Iterable[str], vocabulary: Vocabulary, lang: str, max_length: int
) -> list[Tokens]:
    """Each text's first `max_length` ids. A warning counts what the model will miss or misread."""
    texts = check_texts(texts)
    encoded = [vocabulary.encode(text, lang) for text in texts]
    share = f"of {len(texts):,} texts"
    if truncated := sum(len(ids) > max_length for ids in encoded):
        logger.warning(f"{truncated:,} {share} are truncated to their first {max_length} tokens")
    if foreign := sum(fits_language(text[:1000], lang) is False for text in texts):
        logger.warning(f"{foreign:,} {share} are read as {lang}, but do not look it")
    unknown = sum(int((ids == vocabulary.unk).sum()) for ids in encoded)
    if unknown > REFUSED_SHARE * (tokens := sum(map(len, encoded))):
        logger.warning(f"{unknown / tokens:.0%} of the tokens are unknown to this model")
    return [ids[:max_length] for ids in encoded]


def map_in_batches(
    function: Callable[[list[Tokens]], Sequence[T]], sources: list[Tokens], batch_size: int
) -> list[T]:
    """Results in the order of `sources`."""
    if batch_size < 1:
        raise InputError(f"--batch-size must be at least 1, not {batch_size}")
    sizes = np.array([len(source) for source in sources], np.int64)
    longest_first = np.argsort(-sizes, kind="stable")  # so memory runs out at once, or never
    results: dict[int, T] = {}
    for batch in split_into_batches(longest_first, sizes, batch_size * TOKENS_A_ROW, batch_size):
        found = function([sources[index] for index in batch])
        results.update(zip(batch.tolist(), found, strict=True))
    return [results[index] for index in range(len(sources))]
