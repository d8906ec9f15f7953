"""Checks that a corpus is whole, and was encoded with the vocabulary at hand."""

import hashlib
from pathlib import Path

import numpy as np

from fairseq_mixlingual.databin.corpus import SIDES, Corpus
from fairseq_mixlingual.databin.shard import Shard
from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.vocabulary.symbols import FAIRSEQ_SPECIALS
from fairseq_mixlingual.vocabulary.vocabulary import Vocabulary

ITEMS_AT_ONCE = 20_000


def checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def verify(corpus: Corpus, split: str, vocabulary: Vocabulary) -> None:
    """Read a split once, and name the first file that is truncated, altered or foreign."""
    record = corpus.record
    if record and record["vocabulary"] not in vocabulary.lineage:
        raise InputError(
            f"{corpus.folder} was encoded with vocabulary {record['vocabulary']}, not "
            f"{vocabulary.hash}; prepare this corpus again"
        )
    for side, lang, shard in zip(SIDES[corpus.kind], corpus.langs, corpus.open(split), strict=True):
        if record and shard.bin.name in record["checksums"]:
            for path in (shard.bin, shard.idx):
                if checksum(path) != record["checksums"].get(path.name):
                    raise InputError(f"{path} has changed since it was prepared; prepare it again")
        else:
            _check_dictionary(corpus.folder / f"dict.{side}.txt", vocabulary)
            _check_ids(shard, lang, vocabulary)


def _check_dictionary(path: Path, vocabulary: Vocabulary) -> None:
    """fairseq-preprocess leaves a copy of the dictionary that it used for each side."""
    advice = "run fairseq-preprocess with `--joined-dictionary --srcdict DATA_BIN/dict.txt`"
    if tuple(vocabulary.symbols[:4]) != FAIRSEQ_SPECIALS:
        raise InputError(
            f"{path.parent}: fairseq-preprocess cannot write this model's ids, whose control "
            "symbols are not fairseq's; list the corpus in the manifest instead"
        )
    if not path.is_file():
        raise InputError(f"{path} is missing; {advice}")
    lines = path.read_bytes().decode(errors="replace").rstrip("\n").split("\n")
    used = [*FAIRSEQ_SPECIALS, *(line.rpartition(" ")[0] for line in lines)]
    if len(used) not in vocabulary.sizes or used != vocabulary.symbols[: len(used)]:
        raise InputError(f"{path} is not this data-bin's vocabulary; {advice}")


def _check_ids(shard: Shard, lang: str, vocabulary: Vocabulary) -> None:
    """Every item must be pieces of text in `lang`, then one end symbol."""
    is_text = np.append(vocabulary.is_text[: vocabulary.output_size(lang)], False)
    is_text[vocabulary.unk] = not vocabulary.segmenters[0].lossless
    position = 0
    for first in range(0, len(shard), ITEMS_AT_ONCE):
        sizes = shard.sizes[first : first + ITEMS_AT_ONCE]
        ends = np.cumsum(sizes)
        starts = (position + ends - sizes) * shard.ids.itemsize
        if sizes.min() < 1 or (starts != shard.offsets[first : first + len(sizes)]).any():
            raise InputError(f"{shard.idx} is damaged; run fairseq-preprocess again")
        ids = shard.ids[position : position + ends[-1]]
        good = is_text.take(ids, mode="clip")
        good[ends - 1] = ids[ends - 1] == vocabulary.eos
        if not good.all():
            line = first + np.searchsorted(ends, good.argmin(), side="right") + 1
            raise InputError(
                f"{shard.bin}, line {line}: damaged, or not {lang} text as `mixlingual encode` "
                "writes it; encode the file and run fairseq-preprocess again"
            )
        position += int(ends[-1])
