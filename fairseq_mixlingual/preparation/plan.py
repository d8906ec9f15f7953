"""Which rows of the input go into which split."""

import hashlib
import logging
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np

from fairseq_mixlingual.databin.data_bin import WORK
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.files.progress import line_counter
from fairseq_mixlingual.preparation.keys import BLANK, Keys
from fairseq_mixlingual.preparation.leakage import (
    Mask,
    generic_summaries,
    rows_with,
    stock_phrases,
    union,
)
from fairseq_mixlingual.preparation.manifest import Entry, Manifest
from fairseq_mixlingual.preparation.near_leaks import HeldOut
from fairseq_mixlingual.preparation.scan import Scan, scan_all
from fairseq_mixlingual.preparation.source import Row

logger = logging.getLogger(__name__)

VALID_SHARE, VALID_LIMIT = 0.02, 1000
SHORT_DOCUMENT = 200  # lines
SEED = 1


@dataclass
class Plan:
    entry: Entry
    scans: dict[str, Scan]  # for each split in the manifest
    rows: dict[str, Mask] = field(default_factory=dict)  # for each split to write
    counts: dict[str, int] = field(default_factory=dict)

    def origin(self, split: str) -> str:
        """The split of the manifest that a split's rows come from."""
        return split if split in self.scans else "train"

    def keys(self, split: str) -> Keys:
        """The keys of all rows that a split's mask chooses from."""
        return self.scans[self.origin(split)].keys

    @property
    def fingerprint(self) -> str:
        """Equal for two plans that give the same shards."""
        digest = hashlib.sha256()
        for split, rows in sorted(self.rows.items()):
            digest.update(f"{split} {self.entry.sources[self.origin(split)].fingerprint}".encode())
            digest.update(np.packbits(rows).tobytes())
        return digest.hexdigest()[:32]

    def texts(self, split: str) -> Iterator[Row]:
        rows = (
            row for _, batch in self.entry.sources[self.origin(split)].batches() for row in batch
        )
        return compress(rows, self.rows[split].tolist())

    def read(self, origin: str, splits: list[str], action: str) -> Iterator[tuple[str, list[Row]]]:
        """Read a source again, and deal its rows out to `splits`, a batch at a time."""
        start, total = 0, len(self.keys(origin))
        with line_counter(f"{action} {self.entry}", total) as bar:
            for _, batch in self.entry.sources[origin].batches():
                for split in splits:
                    chosen = self.rows[split][start : start + len(batch)].tolist()
                    if rows := list(compress(batch, chosen)):
                        yield split, rows
                start += len(batch)
                bar.update(len(batch))
        if start != total:
            raise InputError(f"{self.entry}: its {origin} text changed while being read; run again")


def plan_corpora(
    manifest: Manifest, data_bin: Path, processes: int | None, keep_leaks: bool = False
) -> list[Plan]:
    scans = scan_all(manifest.entries, data_bin / WORK / "keys", processes)
    return make_plans(scans, keep_leaks, manifest.draws_valid)


@contextmanager
def plans_of(manifest: Manifest) -> Iterator[list[Plan]]:
    """For a look at the training text without its leaks, with no data-bin."""
    with tempfile.TemporaryDirectory() as folder:
        yield plan_corpora(manifest, Path(folder), 1)


def make_plans(
    scans: dict[Entry, dict[str, Scan]], keep_leaks: bool, draws_valid: bool = True
) -> list[Plan]:
    plans = [
        Plan(entry, scanned, {split: np.ones(len(s.keys), bool) for split, s in scanned.items()})
        for entry, scanned in scans.items()
    ]
    trained = [plan for plan in plans if "train" in plan.scans]
    given = union(p.keys(split) for p in plans for split in p.scans if split != "train")
    summaries = (plan.keys("train") for plan in trained if plan.entry.kind == "summaries")
    generic = generic_summaries(given, summaries)
    sets = (
        (plan.entry, plan.texts(split))
        for plan in plans
        for split in plan.scans
        if split != "train"
    )
    held_out = HeldOut(sets, generic)
    leaks = np.setdiff1d(union([given, held_out.sentence_keys]), generic)
    for plan in trained:
        _drop_empty(plan)
        _drop_leaks(plan, leaks, generic, keep_leaks)
        if not keep_leaks:
            _drop_near_copies(plan, held_out, "given")

    without_valid = [
        plan
        for plan in trained
        if draws_valid and "valid" not in plan.rows and plan.rows["train"].sum() > 1
        if not plan.entry.is_dictionary  # a word that was held out could not be guessed
    ]
    for plan in without_valid:
        _draw_valid(plan)
    if not keep_leaks:
        _drop_copies(
            trained, union(plan.keys("valid")[plan.rows["valid"]] for plan in without_valid)
        )
        of_summaries = [plan for plan in without_valid if plan.entry.kind == "summaries"]
        drawn = HeldOut(((plan.entry, plan.texts("valid")) for plan in of_summaries), generic)
        for plan in of_summaries:
            _drop_near_copies(plan, drawn, "drawn")

    for plan in plans:
        for split, rows in plan.rows.items():
            plan.counts[split] = int(rows.sum())
            if plan.entry.kind == "monolingual" and plan.origin(split) == "train":
                _mark_documents(rows, blank=plan.keys(split)[:, 0] == BLANK)
    return plans


def _drop_empty(plan: Plan) -> None:
    whole = plan.rows["train"] = np.logical_and.reduce(plan.keys("train") != BLANK, axis=1)
    if not whole.any():
        raise InputError(f"{plan.entry}: every training pair has an empty side; check its files")
    if plan.entry.kind != "monolingual":
        plan.counts["empty"] = int((~whole).sum())


def _drop_leaks(plan: Plan, held_out: Keys, generic: Keys, keep_leaks: bool) -> None:
    keys, train = plan.keys("train"), plan.rows["train"]
    clean = train & ~rows_with(keys, held_out)
    plan.counts["leaks kept" if keep_leaks else "leaks"] = int(train.sum() - clean.sum())
    plan.counts["generic"] = int((clean & rows_with(keys, generic)).sum())
    if keep_leaks:
        return
    if not clean.any():
        raise InputError(
            f"{plan.entry}: all of its training text is in a valid or test set too; "
            "check the files, or pass --keep-leaks"
        )
    plan.rows["train"] = clean


def _drop_near_copies(plan: Plan, held_out: HeldOut, name: str) -> None:
    """A corpus that is nothing else is made from a template, and its held-out text is too."""
    train, cache = plan.rows["train"], plan.scans["train"].path.with_suffix(f".{name}")
    clean = train & ~held_out.near_copies_in(plan.entry, len(train), cache)
    if clean.any():
        removed = plan.counts.get("near copies", 0) + int(train.sum() - clean.sum())
        plan.rows["train"], plan.counts["near copies"] = clean, removed
    else:
        logger.warning(
            f"warning: {plan.entry}: all of its training text is nearly the same as valid or test "
            "text, so their scores will be too high"
        )


def _draw_valid(plan: Plan) -> None:
    """A small, seeded valid set: whole documents where some are short enough, else single rows."""
    train = plan.rows["train"]
    total = int(train.sum())
    wanted = min(VALID_LIMIT, max(1, int(total * VALID_SHARE)))
    rng, valid = random.Random(SEED), np.zeros_like(train)
    if plan.entry.kind == "monolingual":
        edges = np.diff(plan.keys("train")[:, 0] != BLANK, prepend=False, append=False)
        starts, ends = np.flatnonzero(edges).reshape(-1, 2).T
        short = np.flatnonzero(ends - starts <= max(wanted, min(total // 2, SHORT_DOCUMENT)))
        chosen = short[rng.sample(range(len(short)), min(len(short), wanted))]
        enough = np.cumsum(ends[chosen] - starts[chosen]).searchsorted(wanted) + 1
        for number in chosen[:enough]:
            valid[starts[number] : ends[number]] = True
        valid &= train
    if not valid.any():
        valid[np.flatnonzero(train)[rng.sample(range(total), wanted)]] = True
    plan.rows.update(train=train & ~valid, valid=valid)


def _drop_copies(plans: list[Plan], drawn: Keys) -> None:
    """The draw was not the user's choice, so it never costs a stock phrase or a whole corpus."""
    drawn = np.setdiff1d(drawn, stock_phrases(drawn, (plan.keys("train") for plan in plans)))
    for plan in plans:
        train = plan.rows["train"]
        clean = train & ~rows_with(plan.keys("train"), drawn)
        if clean.any():
            plan.rows["train"], plan.counts["copies"] = clean, int(train.sum() - clean.sum())


def _mark_documents(rows: Mask, blank: Mask) -> None:
    """Add one blank row between each two documents that have a row in `rows`."""
    starts = np.append(0, np.flatnonzero(blank))
    rows[starts[np.logical_or.reduceat(rows, starts)][1:]] = True
