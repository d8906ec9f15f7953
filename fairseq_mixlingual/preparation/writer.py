"""Writes a corpus folder: the shards that a plan describes, then corpus.json."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from fairseq_mixlingual.databin.corpus import FORMAT, RECORD, SIDES, Corpus
from fairseq_mixlingual.databin.integrity import checksum
from fairseq_mixlingual.databin.shard import DTYPES, HEADER, MAGIC
from fairseq_mixlingual.files.atomic import atomic_write
from fairseq_mixlingual.preparation.encoder import Encoded, id_type
from fairseq_mixlingual.preparation.plan import Plan
from fairseq_mixlingual.preparation.workers import Workers
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary


@contextmanager
def _shard(prefix: Path, dtype: np.dtype) -> Iterator[Callable[[Encoded], None]]:
    """Gives a function that appends items. Only their sizes stay in memory."""
    batches = []
    with atomic_write(f"{prefix}.bin", "wb") as data:

        def append(encoded: Encoded) -> None:
            data.write(encoded[0])
            batches.append(encoded[1])

        yield append

    code = next(code for code, each in DTYPES.items() if each == dtype)
    with atomic_write(f"{prefix}.idx", "wb") as index:
        index.write(HEADER.pack(MAGIC, 1, code, sum(map(len, batches))))
        index.writelines(sizes.tobytes() for sizes in batches)
        position = 0
        for sizes in batches:
            ends = position + np.cumsum(sizes, dtype=np.int64)
            index.write(((ends - sizes) * dtype.itemsize).tobytes())
            position = ends[-1]


def write_corpus(
    plan: Plan, corpus: Corpus, vocabulary: Vocabulary, workers: Workers[tuple[str, list[Encoded]]]
) -> None:
    dtype = id_type(vocabulary)
    with ExitStack() as stack:
        shards = {
            split: [
                stack.enter_context(_shard(corpus.prefix(split, side), dtype))
                for side in SIDES[corpus.kind]
            ]
            for split in plan.rows
        }
        for origin in plan.scans:
            splits = [split for split in plan.rows if plan.origin(split) == origin]
            tasks = ((*batch, corpus.langs) for batch in plan.read(origin, splits, "encoding"))
            for split, sides in workers.map(tasks):
                for append, encoded in zip(shards[split], sides, strict=True):
                    append(encoded)
    _write_record(
        corpus,
        {
            "format": FORMAT.version,
            "vocabulary": vocabulary.hash,
            "langs": corpus.langs,
            "weight": plan.entry.weight,
            "plan": plan.fingerprint,
            "checksums": {
                path.name: checksum(path) for path in sorted(corpus.folder.glob("*.source-*"))
            },
        },
    )


def set_weight(corpus: Corpus, weight: float) -> None:
    if corpus.record and corpus.record.get("weight") != weight:
        _write_record(corpus, {**corpus.record, "weight": weight})


def _write_record(corpus: Corpus, record: dict[str, object]) -> None:
    with atomic_write(corpus.folder / RECORD) as file:
        print(json.dumps(record, indent=1), file=file)
