"""Which articles of a table are held out. docs/start/training.md explains the rules."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.preparation.keys import BLANK, Keys, keys_of
from fairseq_mixlingual.preparation.leakage import Mask, among
from fairseq_mixlingual.preparation.manifest import Manifest
from fairseq_mixlingual.preparation.near_copies import LEAST_JACCARD, NearCopies
from fairseq_mixlingual.preparation.near_leaks import MOST_CHARACTERS
from fairseq_mixlingual.preparation.source import Source
from fairseq_mixlingual.training.corpora import ChosenRows, Corpora

logger = logging.getLogger(__name__)

SHARE, FEWEST, MOST = 0.05, 10, 500  # of the articles, for valid and for test each
STARTS = {"test": 0, "valid": 2**63}  # of each split's range of keys
CANDIDATES = 1500  # for each split
LARGEST_FAMILY = 5  # of near copies, to be held out together if single articles are too few


def with_splits(corpora: Corpora, trained: Keys) -> Manifest:
    """With valid and test pairs whose articles are not among the `trained` ones."""
    main, *others = corpora.manifest.entries
    sources = dict(main.sources)
    if missing := [split for split in STARTS if split not in sources]:
        table = sources["train"]
        chosen = split_rows(table, corpora.keys, missing, ~among(corpora.keys[:, 0], trained))
        if not all(rows.any() for rows in chosen.values()):
            raise InputError(
                f"{table.files[0][0]}: the --from model was trained on nearly all of these "
                "articles; give --valid and --test pairs that it has not seen"
            )
        sources |= {split: ChosenRows.of(table, rows) for split, rows in chosen.items()}
    for split in STARTS.keys() - set(missing) if len(trained) else ():
        whole, unseen = sources[split], _unseen(sources[split], trained, split)
        sources[split] = unseen
        others = [  # machine-made pairs share this split with the corpus that people wrote
            replace(each, sources=each.sources | {split: unseen})
            if each.sources.get(split) is whole
            else each
            for each in others
        ]
    entries = [replace(main, sources=sources), *others]
    return replace(corpora.manifest, entries=entries).with_written_valid()


def _unseen(source: Source, trained: Keys, split: str) -> Source:
    articles = np.concatenate([keys_of(rows)[:, 0] for _, rows in source.batches()])
    seen, where = among(articles, trained), source.files[0][0]
    if not seen.any():
        return source
    if (seen | (articles == BLANK)).all():
        raise InputError(
            f"{where}: the --from model was trained on all of these articles; give other "
            f"{split} pairs"
        )
    logger.warning(
        f"warning: {where}: the --from model was trained on {seen.sum():,} of the {split} pairs, "
        "which are left out"
    )
    return ChosenRows.of(source, ~seen)


def split_rows(
    source: Source, keys: Keys, splits: Sequence[str], may_hold_out: Mask
) -> dict[str, Mask]:
    """For "train" and each of `splits`, its rows.

    An article's key alone makes it a candidate, so further rows never move it out of training.
    A candidate is held out only if no other article is a near copy of it.
    """
    whole = (keys != BLANK).all(1)
    articles = keys[:, 0]
    eligible = np.setdiff1d(articles[whole], articles[~may_hold_out])
    candidates = {
        split: np.roll(eligible, -eligible.searchsorted(np.uint64(STARTS[split])))[:CANDIDATES]
        for split in splits
    }
    copies, is_stock = _near_copies(
        source, articles, np.unique(np.concatenate([*candidates.values()]))
    )
    allowed = set(eligible.tolist())

    def is_due(key: int, split: str) -> bool:
        return 0 <= key - STARTS[split] < SHARE * 2**64

    held_out: dict[int, str] = {}
    for split in splits:
        due = [key for key in candidates[split].tolist() if is_due(key, split)]
        single = [key for key in due if not copies[key] and key not in is_stock]
        held_out |= dict.fromkeys(single[:MOST], split)

    # A small table, or one that is nearly all copies, has to give more.
    least = max(FEWEST, min(MOST, int(SHARE * len(eligible))) // 4)
    for split in splits:
        count = sum(each == split for each in held_out.values())
        for largest in (1, LARGEST_FAMILY, None):
            if largest is None and count < FEWEST:
                logger.warning(
                    f"warning: {source.files[0][0]}: nearly every article is a near copy of "
                    f"another, so its {split} scores will be too high"
                )
            for key in candidates[split].tolist():
                if count >= (least if largest else FEWEST):
                    break
                family = {key, *copies[key]} if largest else {key}
                fits = len(family) <= (largest or 1) and (largest != 1 or key not in is_stock)
                if fits and family <= allowed and held_out.keys().isdisjoint(family):
                    held_out |= dict.fromkeys(family, split)
                    count += len(family)

    rows = {
        split: whole & np.isin(articles, _keys([k for k, own in held_out.items() if own == split]))
        for split in splits
    }
    return {"train": whole & ~np.isin(articles, _keys(list(held_out))), **rows}


def _near_copies(
    source: Source, articles: Keys, candidates: Keys
) -> tuple[dict[int, set[int]], set[int]]:
    """By their keys, the near copies of each candidate, and those that are mostly stock phrases."""
    texts: dict[int, str] = {}
    wanted, start = np.isin(articles, candidates), 0
    for _, rows in source.batches():
        for place in np.flatnonzero(wanted[start : start + len(rows)]).tolist():
            texts.setdefault(int(articles[start + place]), rows[place][0][:MOST_CHARACTERS])
        start += len(rows)

    index, indexed = NearCopies(list(texts.values())), _keys(list(texts))
    copies: dict[int, set[int]] = defaultdict(set)
    start = 0
    for _, rows in source.batches():
        matches = index.matches([article for article, _ in rows])
        pairs = indexed[matches.given].tolist(), articles[start + matches.texts].tolist()
        for candidate, other in zip(*pairs, strict=True):
            if candidate != other and len(copies[candidate]) <= LARGEST_FAMILY:
                copies[candidate].add(other)
        start += len(rows)
    return copies, set(indexed[index.stock_shares >= LEAST_JACCARD].tolist())


def _keys(keys: list[int]) -> NDArray[np.uint64]:
    return np.array(keys, np.uint64)
