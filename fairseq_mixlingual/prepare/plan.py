"""Which rows of the input go into which split. It is decided from keys alone."""

import hashlib
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.prepare.keys import BLANK
from fairseq_mixlingual.prepare.leakage import HeldOut, Mask, among
from fairseq_mixlingual.prepare.manifest import Entry
from fairseq_mixlingual.prepare.progress import progress
from fairseq_mixlingual.prepare.scan import Scan
from fairseq_mixlingual.prepare.source import Row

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

    @property
    def fingerprint(self) -> str:
        """Equal for two plans that give the same shards."""
        digest = hashlib.sha256()
        for split, rows in sorted(self.rows.items()):
            digest.update(f"{split} {self.entry.sources[self.origin(split)].fingerprint}".encode())
            digest.update(np.packbits(rows).tobytes())
        return digest.hexdigest()[:32]

    def read(self, origin: str, splits: list[str], action: str) -> Iterator[tuple[str, list[Row]]]:
        """Read a source again, and deal its rows out to `splits`, a batch at a time."""
        start, total = 0, len(self.scans[origin].keys)
        with progress(f"{action} {self.entry}", total) as bar:
            for _, batch in self.entry.sources[origin].batches():
                for split in splits:
                    chosen = self.rows[split][start : start + len(batch)].tolist()
                    if rows := list(compress(batch, chosen)):
                        yield split, rows
                start += len(batch)
                bar.update(len(batch))
        if start != total:
            raise InputError(f"{self.entry}: its {origin} text changed while being read; run again")


def make_plans(scans: dict[Entry, dict[str, Scan]], keep_leaks: bool) -> list[Plan]:
    plans = [_divide(entry, scanned) for entry, scanned in scans.items()]
    trained = [(plan, plan.scans["train"].keys) for plan in plans if "train" in plan.scans]
    held_out = HeldOut.gather(
        given=[scan.keys for p in plans for split, scan in p.scans.items() if split != "train"],
        drawn=[keys[plan.rows["valid"]] for plan, keys in trained if "drawn" in plan.counts],
        training=[keys for _, keys in trained],
        summaries=[keys for plan, keys in trained if plan.entry.kind == "summaries"],
    )
    for plan, _ in trained:
        _remove_leaks(plan, held_out, keep_leaks)
    for plan in plans:
        for split, rows in plan.rows.items():
            keys = plan.scans[plan.origin(split)].keys
            if plan.entry.kind == "monolingual":
                plan.counts[split] = int((rows & (keys[:, 0] != BLANK)).sum())
                if plan.origin(split) == "train":
                    _mark_documents(rows, keys[:, 0] == BLANK)
            else:
                plan.counts[split] = int(rows.sum())
    return plans


def _divide(entry: Entry, scans: dict[str, Scan]) -> Plan:
    """Take every valid and test row, and the whole training rows. Draw a valid set if need be."""
    plan = Plan(entry, scans, {split: np.ones(len(s.keys), bool) for split, s in scans.items()})
    if "train" not in scans:
        return plan
    whole = plan.rows["train"] = (scans["train"].keys != BLANK).all(axis=1)
    if not whole.any():
        raise InputError(f"{entry}: every training pair has an empty side; check its files")
    if entry.kind != "monolingual":
        plan.counts["empty"] = int((~whole).sum())
    if "valid" not in scans and whole.sum() > 1:
        valid = plan.rows["valid"] = _draw(whole, by_document=entry.kind == "monolingual")
        plan.rows["train"] = whole & ~valid
        plan.counts["drawn"] = int(valid.sum())
    return plan


def _draw(whole: Mask, by_document: bool) -> Mask:
    """A small, seeded valid set: whole documents where some are short enough, else single rows."""
    total = int(whole.sum())
    wanted = min(VALID_LIMIT, max(1, int(total * VALID_SHARE)))
    rng, drawn = random.Random(SEED), np.zeros_like(whole)
    if by_document:
        starts, ends = np.flatnonzero(np.diff(whole, prepend=False, append=False)).reshape(-1, 2).T
        short = np.flatnonzero(ends - starts <= max(wanted, min(total // 2, SHORT_DOCUMENT)))
        for number in short[rng.sample(range(len(short)), min(len(short), wanted))]:
            drawn[starts[number] : ends[number]] = True
            if (wanted := wanted - (ends[number] - starts[number])) <= 0:
                break
    if not drawn.any():
        drawn[np.flatnonzero(whole)[rng.sample(range(total), wanted)]] = True
    return drawn


def _remove_leaks(plan: Plan, held_out: HeldOut, keep_leaks: bool) -> None:
    keys, train = plan.scans["train"].keys, plan.rows["train"]
    clean = train & ~among(keys, held_out.given).any(axis=1)
    cleaner = clean & ~among(keys, held_out.drawn).any(axis=1)
    clean = cleaner if cleaner.any() else clean  # our own draw must not empty a tiny corpus
    plan.counts["leaks"] = int(train.sum() - clean.sum())
    plan.counts["generic"] = int((clean & among(keys, held_out.generic).any(axis=1)).sum())
    if keep_leaks:
        return
    if not clean.any():
        raise InputError(
            f"{plan.entry}: all of its training text is in a valid or test set too; "
            "check the files, or pass --keep-leaks"
        )
    plan.rows["train"] = clean


def _mark_documents(rows: Mask, blank: Mask) -> None:
    """Add one blank row between each two documents that have a row in `rows`."""
    starts = np.append(0, np.flatnonzero(blank))
    rows[starts[np.logical_or.reduceat(rows, starts)][1:]] = True
