"""The first reading of a split. It finds bad input early, and leaves one key for each text.

The keys are kept, so a later run can tell what leaks without reading unchanged files again.
"""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from fairseq_mixlingual.databin.integrity import checksum
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.progress import line_counter
from fairseq_mixlingual.files.stored import read_json
from fairseq_mixlingual.preparation.keys import VERSION, Keys, keys_of
from fairseq_mixlingual.preparation.manifest import Entry
from fairseq_mixlingual.preparation.source import Files, Row
from fairseq_mixlingual.preparation.workers import Workers
from fairseq_mixlingual.text.scripts import fits_language

logger = logging.getLogger(__name__)

SCRIPT_SAMPLE = 25  # rows of each batch whose script is checked
MISFIT_SHARE = 0.3


@dataclass(frozen=True)
class Scan:
    path: Path
    keys: Keys  # (rows, sides), memory-mapped
    text_bytes: list[int]  # for each side


@dataclass(frozen=True)
class BatchScan:
    """What one batch showed."""

    files: Files
    keys: Keys
    text_bytes: list[int]
    fits: list[Counter[bool | None]]  # for each side


def _scan_batch(files: Files, rows: list[Row], langs: tuple[str, ...]) -> BatchScan:
    sides = list(zip(*rows, strict=True))
    step = max(1, len(rows) // SCRIPT_SAMPLE)
    fits = [
        Counter(fits_language(text[:500], lang) for text in texts[::step])
        for texts, lang in zip(sides, langs, strict=True)
    ]
    return BatchScan(files, keys_of(rows), [len("".join(texts).encode()) for texts in sides], fits)


def scan_all(
    entries: list[Entry], folder: Path, processes: int | None
) -> dict[Entry, dict[str, Scan]]:
    """Read every split, except those whose result `folder` has from an earlier run."""
    folder.mkdir(parents=True, exist_ok=True)
    with Workers(_scan_batch, processes) as workers:
        scans = {
            entry: {split: _scan(entry, split, folder, workers) for split in entry.sources}
            for entry in entries
        }
    in_use = {scan.path.stem for scanned in scans.values() for scan in scanned.values()}
    for path in folder.iterdir():
        if path.stem not in in_use:
            path.unlink()
    return scans


def _scan(entry: Entry, split: str, folder: Path, workers: Workers[BatchScan]) -> Scan:
    path = folder / f"{entry.sources[split].fingerprint}.{'-'.join(entry.langs)}.keys"
    notes_path = path.with_suffix(".json")
    try:
        notes = read_json(notes_path)
        text_bytes = msgspec.convert(notes["text_bytes"], list[int])
        known = (notes["version"], notes["checksum"]) == (VERSION, checksum(path))
    except (FileNotFoundError, KeyError, TypeError, ValueError, msgspec.MsgspecError):
        known = False
    if not known:
        text_bytes = _read(entry, split, path, workers)
        with atomic_write(notes_path) as file:
            notes = {"version": VERSION, "text_bytes": text_bytes, "checksum": checksum(path)}
            json.dump(notes, file)
    keys = np.asarray(np.memmap(path, "<u8", "r")).reshape(-1, len(entry.langs))
    return Scan(path, keys, text_bytes)


def _read(entry: Entry, split: str, path: Path, workers: Workers[BatchScan]) -> list[int]:
    source = entry.sources[split]
    text_bytes = np.zeros(len(entry.langs), np.int64)
    fits: dict[tuple[Files, int], Counter[bool | None]] = defaultdict(Counter)
    with atomic_write(path, "wb") as file, line_counter(f"reading {entry}") as bar:
        for look in workers.map((*batch, entry.langs) for batch in source.batches()):
            file.write(look.keys.tobytes())
            bar.update(len(look.keys))
            text_bytes += look.text_bytes
            for side, counts in enumerate(look.fits):
                fits[look.files, side] += counts
    for warning in _misfits(entry, split, fits):
        logger.warning("warning: %s", warning)
    if merged := source.merged_pairs():
        logger.warning(
            f"warning: {source.files[0][0]}: {' and '.join(source.fields)} are lists of equal "
            f"length, and each list is joined into one text; set `lists: split` on this corpus to "
            f"get {merged[1]:,} pairs from its first {merged[0]:,} records, or `lists: join` if "
            "the items are sentences"
        )
    return text_bytes.tolist()


def _misfits(
    entry: Entry, split: str, fits: dict[tuple[Files, int], Counter[bool | None]]
) -> Iterator[str]:
    fields = entry.sources[split].fields
    for (files, side), counts in fits.items():
        judged = counts[True] + counts[False]
        if counts[False] > MISFIT_SHARE * judged:
            where = f"{files[0]}, field {fields[side]!r}" if fields else files[side]
            yield (
                f"{where}: {counts[False]} of {judged} sampled lines are not in the script of "
                f"{entry.langs[side]}; check this corpus's languages, and their order"
            )
