"""`prepare`, step by step: scan, plan, learn a vocabulary, encode what changed, swap it in."""

import logging
import shutil
from pathlib import Path

from fairseq_mixlingual.errors import InputError
from fairseq_mixlingual.prepare import folders
from fairseq_mixlingual.prepare.encoder import Encoder
from fairseq_mixlingual.prepare.manifest import SPLITS, Manifest
from fairseq_mixlingual.prepare.plan import Plan, make_plans
from fairseq_mixlingual.prepare.scan import scan_all
from fairseq_mixlingual.prepare.segmenter import sample_text, train_segmenter
from fairseq_mixlingual.prepare.workers import Workers
from fairseq_mixlingual.prepare.writer import write_corpus, write_record
from fairseq_mixlingual.store.symbols import control_symbols
from fairseq_mixlingual.store.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

DEFAULT_VOCAB_SIZE = 33_000


def prepare(
    manifest: Manifest, data_bin: Path, processes: int | None, keep_leaks: bool = False
) -> None:
    with folders.locked(data_bin):
        vocabulary = _kept_vocabulary(manifest, data_bin)
        wanted = [entry.within(data_bin) for entry in manifest.entries]
        others = [corpus for corpus in folders.corpora_in(data_bin) if corpus not in wanted]
        obsolete = [corpus for corpus in others if folders.is_ours(corpus)]
        for corpus in [*wanted, *obsolete]:
            folders.check_replaceable(corpus)

        plans = plan_corpora(manifest, data_bin, processes, keep_leaks)
        if vocabulary is None:
            vocabulary = _new_vocabulary(manifest, plans)
        vocabulary.save(data_bin)

        staging, staged = data_bin / folders.WORK / "staged", []
        with Workers(Encoder(vocabulary).encode_rows, processes) as workers:
            for plan, corpus in zip(plans, wanted, strict=True):
                state = "up to date"
                if not folders.is_current(corpus, plan, vocabulary):
                    state, corpus = "finished by an earlier run", plan.entry.within(staging)
                    staged.append(corpus)
                    if not folders.is_current(corpus, plan, vocabulary):
                        state, corpus = "encoded", plan.entry.within(staging)
                        folders.begin(corpus)
                        write_corpus(plan, corpus, vocabulary, workers)
                if corpus.record and corpus.record.get("weight") != plan.entry.weight:
                    write_record(corpus, {**corpus.record, "weight": plan.entry.weight})
                logger.info("%s: %s; %s", corpus, state, _describe(plan, keep_leaks))
        folders.publish(data_bin, staged, obsolete)
        shutil.rmtree(staging, ignore_errors=True)

    for corpus in others:
        if corpus in obsolete:
            logger.info("%s: deleted, since %s no longer lists it", corpus, manifest.path)
        else:
            logger.warning("warning: %s is not in the manifest; not checked for leaks", corpus)
    logger.info("%s is ready: vocabulary %s, %s pieces", data_bin, vocabulary.hash, len(vocabulary))


def plan_corpora(
    manifest: Manifest, data_bin: Path, processes: int | None, keep_leaks: bool = False
) -> list[Plan]:
    scans = scan_all(manifest.entries, data_bin / folders.WORK / "keys", processes)
    return make_plans(scans, keep_leaks)


def _kept_vocabulary(manifest: Manifest, data_bin: Path) -> Vocabulary | None:
    """The vocabulary of an earlier run. It never changes, since checkpoints depend on it."""
    if not (data_bin / "vocabulary.json").exists():
        if (data_bin / "dict.txt").exists() and not (data_bin / folders.WORK / "keys").exists():
            raise InputError(f"{data_bin} has a dict.txt that is not ours; prepare another folder")
        return None
    vocabulary = Vocabulary.load(data_bin)
    if manifest.vocab_size not in (None, *vocabulary.sizes):
        raise InputError(
            f"{manifest.path} asks for {manifest.vocab_size} pieces, but {data_bin} keeps the "
            f"vocabulary that it has; set `vocab_size: {vocabulary.sizes[0]}`, "
            "or prepare a new folder"
        )
    for lang in manifest.languages:
        if lang not in vocabulary.languages:
            raise InputError(
                f"the vocabulary of {data_bin} lacks {lang}; run `mixlingual add-language "
                f"{manifest.path} {data_bin} --lang {lang}`, or prepare a new folder"
            )
    return vocabulary


def _new_vocabulary(manifest: Manifest, plans: list[Plan]) -> Vocabulary:
    languages, size = manifest.languages, manifest.vocab_size or DEFAULT_VOCAB_SIZE
    sample = sample_text(plans, languages)
    segmenter = train_segmenter(sample, languages, size, control_symbols(len(languages)))
    if (possible := len(segmenter.pieces)) != size:
        fault, bound = ("large", "or less") if possible < size else ("small", "or more")
        raise InputError(
            f"{manifest.path}: {size} pieces is too {fault} a vocabulary for this text; "
            f"set `vocab_size: {possible}` {bound}"
        )
    return Vocabulary([segmenter])


def _describe(plan: Plan, keep_leaks: bool) -> str:
    counts = plan.counts
    parts = [", ".join(f"{counts[split]:,} {split}" for split in SPLITS if split in counts)]
    notes = {
        "drawn": "held out from train as valid",
        "empty": "empty pairs dropped",
        "leaks": f"leaks of valid or test text {'kept' if keep_leaks else 'removed'}",
        "generic": "kept that share only a generic summary with valid or test",
    }
    parts += [f"{counts[key]:,} {note}" for key, note in notes.items() if counts.get(key)]
    return "; ".join(parts)
