"""The training rows that give a held-out item away without being equal to it."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.files.progress import line_counter
from fairseq_mixlingual.preparation.keys import Keys, fold, keys_of
from fairseq_mixlingual.preparation.leakage import Mask, among, union
from fairseq_mixlingual.preparation.manifest import Entry
from fairseq_mixlingual.preparation.near_copies import NearCopies
from fairseq_mixlingual.preparation.source import Row
from fairseq_mixlingual.text.sentences import split_sentences

VERSION = 1  # of the rules, since their results are kept
SHORTEST_SENTENCE = 20  # bytes of letters and digits; a shorter one says nothing of its summary
MOST_INDEXED = 15_000_000  # characters at a time, which take about 1 GB
MOST_CHARACTERS = 20_000  # of a held-out text; a copy of it has its start too


class HeldOut:
    """The texts of valid and test sets."""

    def __init__(self, sets: Iterable[tuple[Entry, Iterable[Row]]], generic: Keys) -> None:
        """A summary with one of the `generic` keys gives nothing away."""
        is_summary: dict[str, bool] = {}
        self._sentences: list[Row] = []
        for entry, rows in sets:
            for row in rows:
                for side, text in enumerate(row):
                    summary = entry.kind == "summaries" and side == 1
                    if summary and len(generic) and among(keys_of([(text,)]), generic).any():
                        continue
                    text = text[:MOST_CHARACTERS]
                    is_summary[text] = is_summary.get(text, True) and summary
                    if summary and len(found := split_sentences(text, entry.langs[1])) > 1:
                        self._sentences += zip(found, strict=True)
        self._texts, self._is_summary = list(is_summary), np.array([*is_summary.values()], bool)

    @property
    def sentence_keys(self) -> Keys:
        """Of the sentences of the summaries that have several."""
        rows = [row for row in self._sentences if len(fold(row[0])) >= SHORTEST_SENTENCE]
        return union([keys_of(rows)] if rows else [])

    def near_copies_in(self, entry: Entry, count: int, path: Path) -> Mask:
        """For each of the `count` training rows, whether it has one. `path` keeps the answer."""
        if not self._texts:
            return np.zeros(count, bool)
        heading = f"{VERSION} {self._digest}\n".encode()
        if path.is_file() and (kept := path.read_bytes()).startswith(heading):
            bits = kept[len(heading) : -32]
            if kept[-32:] == hashlib.sha256(bits).digest():
                return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).astype(bool)

        found = np.zeros(count, bool)
        for first, index in self._indexes():
            start = 0
            with line_counter(f"comparing {entry}", count) as bar:
                for _, rows in entry.sources["train"].batches():
                    matches = index.matches([text for row in rows for text in row])
                    # Summaries of different articles are often alike, so only a copy counts.
                    counts = matches.is_contained | ~self._is_summary[first + matches.given]
                    leaking = start + matches.texts[counts] // len(entry.langs)
                    found[leaking[leaking < count]] = True
                    start += len(rows)
                    bar.update(len(rows))
        bits = np.packbits(found).tobytes()
        with atomic_write(path, "wb") as file:
            file.write(heading + bits + hashlib.sha256(bits).digest())
        return found

    @cached_property
    def _digest(self) -> str:
        described = "\0".join(self._texts).encode() + self._is_summary.tobytes()
        return hashlib.sha256(described).hexdigest()

    def _indexes(self) -> Iterable[tuple[int, NearCopies]]:
        """Each with the number of its first text. Several are made one at a time."""
        ends = np.cumsum([len(text) for text in self._texts]) // MOST_INDEXED
        firsts: Sequence[int] = np.unique(ends, return_index=True)[1].tolist()
        if len(firsts) == 1:
            return [(0, self._whole_index)]
        parts = zip(firsts, [*firsts[1:], len(self._texts)], strict=False)
        return ((first, NearCopies(self._texts[first:end])) for first, end in parts)

    @cached_property
    def _whole_index(self) -> NearCopies:
        return NearCopies(self._texts)
